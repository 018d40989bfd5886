import { randomUUID } from 'node:crypto'
import { mkdir, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { guard } from '../base/guard.ts'
import { runCommand } from '../base/process.ts'
import { temporaryFolder } from '../base/temporary.ts'
import { oneLine } from '../base/text.ts'
import type { Sandbox } from './seam.ts'

const LAUNCHER_SAYS = 'The sandbox could not run the command: '

/** Throws unless a command inside can read a file that it was given, and neither one that is hidden nor one outside. */
export async function prove(sandbox: Sandbox): Promise<void> {
  const root = temporaryFolder('canary-')
  const release = guard({ folder: root })
  try {
    const [control, canary] = [randomUUID(), randomUUID()]
    const [given, scratch] = [join(root, 'given'), join(root, 'scratch')]
    const hidden = join(given, 'hidden')
    const files = {
      [join(given, 'control')]: control,
      [join(hidden, 'canary')]: canary,
      [join(root, 'outside')]: canary,
    }
    await Promise.all([mkdir(hidden, { recursive: true }), mkdir(scratch)])
    await Promise.all(Object.entries(files).map(([path, text]) => writeFile(path, text)))
    const enclosure = await sandbox.enclose({
      scratch,
      mounts: [
        { path: given, access: 'read' },
        { path: hidden, access: 'hide' },
      ],
      env: {},
      hosts: [],
    })
    const { output, how } = await runCommand([enclosure.launcher, 'cat', ...Object.keys(files)], {
      cwd: given,
      env: {},
    }).finally(() => enclosure.close())
    if (output.includes(canary)) throw new Error('a command inside it read a file that it must not see')
    if (!output.includes(control))
      throw new Error(oneLine(output.replace(LAUNCHER_SAYS, ''), 400) || `a command inside it ${how}`)
  } finally {
    await rm(root, { recursive: true, force: true })
    release()
  }
}
