import { realpath, stat } from 'node:fs/promises'
import { delimiter, join } from 'node:path'
import which from 'which'
import { QualityLoopError } from '../base/error.ts'
import { ancestors } from '../base/paths.ts'
import type { AgentHost } from './seam.ts'

export interface Binary {
  path: string
  /** Changes whenever the binary does. Asking it for its version would cost a process. */
  fingerprint: string
}

/** Finds an agent's program on PATH, or in a `node_modules/.bin` of the project or above it. */
export async function findBinary(name: string, { root, env }: AgentHost, install: string): Promise<Binary> {
  const folders = [env['PATH'] ?? '', ...ancestors(root).map((folder) => join(folder, 'node_modules', '.bin'))]
  const found = which.sync(name, { path: folders.join(delimiter), nothrow: true })
  if (!found) {
    throw new QualityLoopError(
      'agent-missing',
      `${name} is not on PATH or in node_modules/.bin. Install it: ${install}`,
    )
  }
  const { size, mtimeMs } = await stat(await realpath(found))
  return { path: found, fingerprint: `${size}-${Math.round(mtimeMs)}` }
}
