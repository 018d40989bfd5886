// What git ignores never reaches a user, and may be a secret or an earlier answer.
import { spawnSync } from 'node:child_process'
import { existsSync, statSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { ancestors, isInside, portablePath, realPath } from '../base/paths.ts'
import type { Config } from '../config/resolve.ts'
import { ignoredBelow } from '../files/ignored.ts'
import { excludeFiles } from './excludes.ts'

/** What a build makes for users, and git often ignores. */
const BUILT = /^(?:dist|build|lib|bin|skills|commands|agents|hooks|\.claude-plugin|SKILL\.md)$/

/** Says which paths below `top` only this checkout has. */
export function localBelow(top: string, { root, untracked }: Config): (path: string) => boolean {
  const above = ancestors(top)
  const repository = above.find((folder) => existsSync(join(folder, '.git'))) ?? (isInside(top, root) ? root : top)
  const chain = above.filter((folder) => isInside(folder, repository))
  // A folder that is ignored whole and named all the same was built or installed. Rules from above it say nothing more.
  const isIgnored = chain
    .flatMap((folder, at) => rulesFrom(folder).filter((rules) => !chain.slice(0, at).some(rules)))
    .at(-1)!
  const isPackage = (folder: string): boolean =>
    folder === top || ['SKILL.md', 'package.json'].some((name) => existsSync(join(folder, name)))
  let tracked: Set<string> | undefined
  return (path) => {
    if (path === top || !isIgnored(path)) return false
    const outermost = ancestors(path).slice(0, -above.length).findLast(isIgnored)!
    if (BUILT.test(basename(outermost)) && isPackage(dirname(outermost))) return false
    if (untracked) return ancestors(realPath(path)).some((place) => untracked.includes(place))
    return !(tracked ??= trackedBelow(top)).has(path)
  }
}

/** The project's rules from this folder down. At the top of a repository, then also those with the user's own. */
function rulesFrom(folder: string): ((path: string) => boolean)[] {
  const choices = existsSync(join(folder, '.git')) ? [[], excludeFiles(folder)] : [[]]
  return choices.map((excludes) => {
    const ignored = ignoredBelow(folder, excludes)
    return (path) => ignored({ name: portablePath(path, folder), path, stats: statSync(path) })
  })
}

/** A file that was committed reaches users whatever the rules say. Its folders are included. */
function trackedBelow(top: string): Set<string> {
  // The monitor is a program that the repository's settings name, and a hook's variables point at another repository.
  const { stdout } = spawnSync('git', ['-c', 'core.fsmonitor=', 'ls-files', '-z'], {
    cwd: top,
    env: { PATH: process.env.PATH, HOME: process.env.HOME },
    encoding: 'utf8',
    maxBuffer: Infinity,
  })
  const tracked = new Set([top])
  for (const name of (stdout ?? '').split('\0')) {
    for (let path = join(top, name); !tracked.has(path); path = dirname(path)) tracked.add(path)
  }
  return tracked
}
