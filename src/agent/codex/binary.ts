import { realpath } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { basename, dirname, join } from 'node:path'
import { glob } from 'tinyglobby'
import { QualityLoopError } from '../../base/error.ts'
import { findBinary, type Binary } from '../locate.ts'
import type { AgentHost } from '../seam.ts'

const INSTALL = 'npm install -g @openai/codex'

export interface CodexBinary extends Binary {
  /** The program, and the ripgrep that ships beside it. */
  files: string[]
}

/** The native program. What npm puts on PATH is a Node script that starts it, and an enclosure may have no Node. */
export async function findCodex(host: AgentHost): Promise<CodexBinary> {
  const found = await findBinary('codex', host, INSTALL)
  const real = await realpath(found.path)
  const path = basename(real) === 'codex.js' ? await behindScript(real) : real
  return {
    ...found,
    path,
    files: [path, ...['codex-path', 'codex-package.json'].map((name) => join(path, '../..', name))],
  }
}

async function behindScript(script: string): Promise<string> {
  const folders = createRequire(script).resolve.paths('@openai/codex') ?? []
  const packages = folders.map((folder) => join(folder, `@openai/codex-${process.platform}-${process.arch}`))
  for (const cwd of [...packages, dirname(dirname(script))]) {
    const [path] = await glob('vendor/*/bin/codex', { cwd, absolute: true })
    if (path) return realpath(path)
  }
  throw new QualityLoopError('agent-missing', `Codex is installed without its program for this system. Run: ${INSTALL}`)
}
