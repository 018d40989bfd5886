import { readdir, realpath } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { QualityLoopError } from '../../base/error.ts'
import { portablePath } from '../../base/paths.ts'
import type { Env } from '../../base/process.ts'
import { oneLine } from '../../base/text.ts'
import { entries, userGit, type Git } from './run.ts'

/** The user's repository. All that the loop ever adds to it lies under `.git`. */
export interface Origin {
  top: string
  /** The project's folder within `top`; empty when they are the same. */
  prefix: string
  /** Where runs are kept: beyond the reach of every agent, and of `git clean`. */
  runs: string
  /** Absent before the first commit. */
  head?: string
  git: Git
}

export async function findOrigin(cwd: string, env: Env): Promise<Origin | undefined> {
  const asked = ['rev-parse', '--path-format=absolute', '--show-toplevel', '--git-common-dir']
  const found = await userGit(cwd, { ...env, LC_ALL: 'C' })(asked).catch((error: Error) => {
    if (!/not a git repository|could not start/.test(error.message)) throw error
  })
  const [top, gitDir] = found?.split('\n') ?? []
  if (!top || !gitDir) return undefined
  const git = userGit(top, env)
  const head = await git(['rev-parse', '--quiet', '--verify', 'HEAD']).catch(() => undefined)
  return { top, prefix: portablePath(await realpath(cwd), top), runs: join(gitDir, 'quality-loop', 'fix'), head, git }
}

/** The loop starts from the last commit, so work that is in none would be silently left behind. */
export async function refuseUncommitted(
  origin: Origin | undefined,
  cwd: string,
  /** The task's file and the seed, which may lie in a folder that is otherwise empty. */
  inputs: string[],
): Promise<void> {
  if (origin?.head) {
    const modified = entries(await origin.git(['status', '--porcelain', '-z', '--no-renames', '--untracked-files=no']))
    if (modified.length === 0) return
    const names = oneLine(modified.map((line) => line.slice(3)).join(', '), 300)
    throw new QualityLoopError('dirty-tree', `Tracked files are modified: ${names}. Commit or stash them first.`)
  }
  const own = ['.git', ...inputs].map((path) => resolve(cwd, path))
  if ((await readdir(cwd)).every((name) => own.includes(join(cwd, name)))) return
  throw new QualityLoopError(
    'no-commit',
    `${cwd} holds files that are in no commit. Commit them first, or start in an empty folder with --seed ${cwd}.`,
  )
}

/** Never forced: a branch that the user has moved stays as they left it. */
export async function fetchBranch(origin: Origin, clone: string, branch: string): Promise<void> {
  const quiet = ['--quiet', '--no-tags', '--no-prune', '--no-write-fetch-head', '--no-recurse-submodules']
  await origin.git(['fetch', ...quiet, clone, `refs/heads/${branch}:refs/heads/${branch}`])
}
