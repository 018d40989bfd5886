import { existsSync } from 'node:fs'
import { readdir, realpath } from 'node:fs/promises'
import { join, posix, resolve } from 'node:path'
import { QualityLoopError } from '../../base/error.ts'
import { portablePath } from '../../base/paths.ts'
import { oneLine } from '../../base/text.ts'
import { SUBMODULE, entries, readIndex, userGit, type Git } from './run.ts'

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

export async function findOrigin(cwd: string): Promise<Origin | undefined> {
  const top = await userGit(cwd, { LC_ALL: 'C' })(['rev-parse', '--show-toplevel']).catch((error: Error) => {
    if (!/not a git repository \(or any|must be run in a work tree|could not start/.test(error.message)) throw error
  })
  if (!top) return undefined
  const git = userGit(top)
  const [gitDir, head] = await Promise.all([
    git(['rev-parse', '--git-common-dir']).then((path) => realpath(resolve(top, path))),
    git(['rev-parse', '--quiet', '--verify', 'HEAD']).catch(() => undefined),
  ])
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
    if (modified.length > 0) {
      const names = oneLine(modified.map((line) => line.slice(3)).join(', '), 300)
      throw new QualityLoopError('dirty-tree', `Tracked files are modified: ${names}. Commit or stash them first.`)
    }
    if (!origin.prefix || (await origin.git(['ls-tree', origin.head, '--', origin.prefix]))) return
  }
  const own = ['.git', ...inputs].map((path) => resolve(cwd, path))
  if ((await readdir(cwd)).every((name) => own.includes(join(cwd, name)))) return
  throw new QualityLoopError(
    'no-commit',
    `${cwd} holds files that are in no commit. ${origin ? 'Commit' : 'Run `git init` and commit'} them first, or start in an empty folder with --seed ${cwd}.`,
  )
}

/** Which of `paths` are not as `commit` has them. */
export async function changedSince({ git }: Origin, commit: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return []
  // Without the setting, a file that was only touched is listed too.
  return entries(await git(['-c', 'diff.autoRefreshIndex=true', 'diff', '--name-only', '-z', commit, '--', ...paths]))
}

/** The outermost paths that a sparse checkout leaves out. A partial clone does not even have their content. */
export async function leftOut({ git, top }: Origin): Promise<string[]> {
  if ((await git(['config', '--type=bool', '--default=false', 'core.sparseCheckout'])) !== 'true') return []
  const isThere = (path: string): boolean => existsSync(join(top, path))
  const outermost = (path: string): string => (isThere(posix.dirname(path)) ? path : outermost(posix.dirname(path)))
  const absent = (await readIndex(git)).filter(({ path, isSkipped }) => isSkipped && !isThere(path))
  return [...new Set(absent.map(({ path }) => outermost(path)))]
}

/** Where a checkout keeps its objects, and where each submodule that is checked out in it does. */
export async function objectFolders(dir: string): Promise<string[]> {
  const git = userGit(dir)
  const submodules = (await readIndex(git)).filter(
    ({ mode, path }) => mode === SUBMODULE && existsSync(join(dir, path, '.git')),
  )
  const folders = [resolve(dir, await git(['rev-parse', '--git-path', 'objects']))]
  for (const { path } of submodules) folders.push(...(await objectFolders(join(dir, path))))
  return folders
}

/** The commit that a branch is at, if there is such a branch. */
export function tipOf({ git }: Origin, branch: string): Promise<string | undefined> {
  return git(['show-ref', '--verify', '--hash', `refs/heads/${branch}`]).catch(() => undefined)
}

/**
 * Brings in a pack and moves the branch forward. A fetch would depend on the user's settings for transports, and on
 * history that a shallow or partial clone lacks. A branch that the user has moved or checked out stays as it is.
 */
export async function receiveBranch(origin: Origin, branch: string, commit: string, pack: Buffer): Promise<void> {
  const tip = await tipOf(origin, branch)
  if (tip === commit) return
  await origin.git(['unpack-objects', '-q'], pack)
  // Older versions of `git branch` look only at the worktree that they run in.
  const worktree = await origin.git(['for-each-ref', '--format=%(worktreepath)', `refs/heads/${branch}`])
  if (worktree) {
    throw new QualityLoopError(
      'branch-busy',
      `${branch} is checked out in ${worktree}. Switch to another branch there.`,
    )
  }
  if (tip && (await origin.git(['rev-list', '-1', tip, `^${commit}`, '--']))) {
    const next = `Give it another name: git branch -m ${branch} NAME`
    throw new QualityLoopError('branch-moved', `${branch} has commits that are not the loop's. ${next}`)
  }
  await origin.git(['-c', 'submodule.recurse=false', 'branch', '--force', '--no-track', branch, commit])
}
