import { stat } from 'node:fs/promises'
import { basename, isAbsolute, join, relative } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { createContext, runInContext } from 'node:vm'
import picomatch from 'picomatch'
import { glob } from 'tinyglobby'
import { z } from 'zod'
import type { Fence } from './fence.ts'
import type { Fenced } from './files.ts'
import { defineTool } from './tool.ts'

const MOST_MATCHES = 200
const LONGEST_LINE = 500
const PATTERN_MS = 3000
const timed = createContext()

export const globTool = defineTool({
  name: 'Glob',
  description: 'Lists the files under `path` that match a pattern such as **/*.md.',
  kind: 'search',
  input: { pattern: z.string().min(1), path: z.string().optional() },
  target: 'path',
  async run({ pattern, path = '.' }, { fence }: Fenced) {
    const { base, glob: wild } = picomatch.scan(pattern)
    const start = isAbsolute(base) || base.startsWith('~') ? base : join(path, base)
    return listed(await filesUnder(start, wild || '**', fence), 'No files found.')
  },
})

export const grepTool = defineTool({
  name: 'Grep',
  description:
    'Finds the lines that match a regular expression, in a file or under a folder. `glob` narrows the files.',
  kind: 'search',
  input: {
    pattern: z.string(),
    path: z.string().optional(),
    glob: z.string().optional(),
    ignore_case: z.boolean().optional(),
  },
  target: 'path',
  async run({ pattern, path = '.', glob: only, ignore_case }, { fence }: Fenced) {
    const expression = new RegExp(pattern, ignore_case ? 'i' : '')
    const found: string[] = []
    for (const file of await filesUnder(path, `**/${only || '*'}`, fence)) {
      // Other rooms get their turn between files. What cannot be read as text is passed over, as grep does.
      const bytes = await setImmediate(file)
        .then((next) => fence.read(next))
        .catch(() => undefined)
      if (!bytes || bytes.includes(0)) continue
      const lines = bytes.toString().split('\n')
      const hits = promptly(() => lines.flatMap((line, index) => (expression.test(line) ? [index] : [])))
      for (const index of hits) found.push(`${file}:${index + 1}:${lines[index]!.slice(0, LONGEST_LINE)}`)
      if (found.length > MOST_MATCHES) break
    }
    return listed(found, 'No matches found.')
  },
})

/** The pattern only filters a plain walk, so nothing in it can lead elsewhere. Links are not followed. */
async function filesUnder(typed: string, pattern: string, fence: Fence): Promise<string[]> {
  const start = fence.resolve(typed, 'read')
  const options = { cwd: start, dot: true, absolute: true, followSymbolicLinks: false, ignore: ['**/.git'] }
  const files = (await stat(start)).isDirectory() ? await glob('**', options) : [start]
  const matches = picomatch(pattern, { dot: true })
  const wanted = promptly(() => files.filter((file) => matches(relative(start, file) || basename(file))))
  return wanted.filter((file) => fence.allows(file, 'read')).toSorted()
}

/** A model's pattern can backtrack for hours, and would stop every room in this process. */
function promptly<T>(work: () => T): T {
  try {
    return runInContext('work()', Object.assign(timed, { work }), { timeout: PATTERN_MS }) as T
  } catch (cause) {
    throw new Error('The pattern takes too long to match. Use a simpler one.', { cause })
  }
}

function listed(lines: string[], none: string): string {
  const more = lines.length > MOST_MATCHES ? ['[more were found; narrow the search]'] : []
  return [...lines.slice(0, MOST_MATCHES), ...more].join('\n') || none
}
