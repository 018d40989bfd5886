import { lstatSync } from 'node:fs'
import { join, posix } from 'node:path'
import ignore, { type Ignore } from 'ignore'
import { quietly } from '../base/error.ts'
import { TOOL_FOLDERS, readSeen, type Entry } from './tree.ts'

const LARGEST_RULES_BYTES = 100_000

/**
 * Says which entries below `root` git would ignore. It reads the .gitignore files itself: running git here would run
 * whatever the room put in .git/config. `excludes` are more files of rules for `root`, which every .gitignore outranks.
 */
export function ignoredBelow(root: string, excludes: string[] = []): (entry: Entry) => boolean {
  const known = new Map<string, Ignore | undefined>()
  const rulesOf = (folder: string): Ignore | undefined => {
    if (!known.has(folder)) known.set(folder, rulesIn([...(folder ? [] : excludes), join(root, folder, '.gitignore')]))
    return known.get(folder)
  }
  return ({ name, stats }) => {
    if (name === '') return false
    if (stats?.isDirectory() && TOOL_FOLDERS.has(posix.basename(name))) return true
    const names = name.split('/')
    for (let depth = names.length - 1; depth >= 0; depth--) {
      const rules = rulesOf(names.slice(0, depth).join('/'))
      const verdict = rules?.test(`${names.slice(depth).join('/')}${stats?.isDirectory() ? '/' : ''}`)
      if (verdict?.ignored || verdict?.unignored) return verdict.ignored
    }
    return false
  }
}

function rulesIn(paths: string[]): Ignore | undefined {
  // Rules that cannot be read hide nothing.
  const texts = paths.flatMap((path) => quietly(() => readRules(path)) ?? [])
  const rules = (): Ignore => ignore({ ignorecase: false, allowRelativePaths: true }).add(texts.join('\n'))
  return texts.length > 0 ? quietly(rules) : undefined
}

function readRules(path: string): string | undefined {
  const stats = lstatSync(path, { throwIfNoEntry: false })
  const bytes = stats?.isFile() && stats.size <= LARGEST_RULES_BYTES && readSeen(path, stats)
  return bytes ? bytes.toString().replace(/^\uFEFF/, '') : undefined
}
