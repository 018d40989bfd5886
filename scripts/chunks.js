// Left alone, a bundler cuts the code of a usual run into a hundred files, and loading them delays the first agent.
import { resolve } from 'node:path'

/** A module goes in the first chunk whose roots import it, so no chunk imports a later one. */
const CHUNKS = [
  // These programs must stay small, so the bundler splits what they import as finely as it likes.
  [null, ['src/cli/cli.entry.ts', 'src/files/guardian.entry.ts', 'src/vitest/runner.entry.ts']],
  ['options', ['src/vitest/project.ts']],
  ['rooms', ['src/run/run.ts', 'src/scenario/load.ts', 'src/report/live.ts', 'src/agent/claude/index.ts']],
  ['reports', ['src/run/publish.ts', 'src/report/terminal.ts']],
]

let chunks

/** The name of a module's chunk, or nothing to leave it to the bundler. */
export function chunkOf(module, graph) {
  chunks ??= CHUNKS.map(([name, roots]) => ({ name, modules: importedBy(roots, graph) }))
  return chunks.find(({ modules }) => modules.has(module))?.name
}

function importedBy(roots, graph) {
  const modules = new Set(roots.map((root) => resolve(root)))
  for (const module of modules) for (const next of graph.getModuleInfo(module).importedIds) modules.add(next)
  return modules
}
