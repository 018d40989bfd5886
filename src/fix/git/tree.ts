import { readdirSync, rmSync } from 'node:fs'
import { lstat, mkdir, readlink, realpath } from 'node:fs/promises'
import { dirname, isAbsolute, join, resolve } from 'node:path'
import { saveText } from '../../base/disk.ts'
import { ifMissing } from '../../base/error.ts'
import { isInside, portablePath } from '../../base/paths.ts'
import type { Clone } from './clone.ts'
import { entries, sealedGit, type Git } from './run.ts'

export interface Snapshot {
  tree: string
  /** What was changed and left out, each with the reason. */
  refused: string[]
}

export interface SnapshotRules {
  isProtected(path: string): boolean
  /** Installed dependencies, which are never the builder's work. */
  installed: string[]
}

const LARGEST_FILE = 1_000_000
const MOST_FILES = 5000
const BY_PRODUCTS = ['node_modules', '__pycache__']

/** A folder of files with no `.git`: its index and history lie outside, where no sandbox mounts them. */
export class Tree {
  readonly dir: string
  readonly #git: Git

  private constructor(dir: string, git: Git) {
    this.dir = dir
    this.#git = git
  }

  /** `hidden` paths stay in every commit and never appear in the folder. */
  static async open(clone: Clone, dir: string, hidden: string[]): Promise<Tree> {
    await mkdir(dir, { recursive: true })
    if (hidden.length > 0) {
      const patterns = ['/*', ...hidden.map((path) => `!${exactly(path)}`)]
      await saveText(join(clone.dir, 'info', 'sparse-checkout'), `${patterns.join('\n')}\n`)
    }
    const git = sealedGit(dir, {
      GIT_DIR: clone.dir,
      GIT_WORK_TREE: dir,
      GIT_INDEX_FILE: `${dir}.index`,
      GIT_CONFIG_COUNT: '1',
      GIT_CONFIG_KEY_0: 'core.sparseCheckout',
      GIT_CONFIG_VALUE_0: String(hidden.length > 0),
    })
    return new Tree(dir, git)
  }

  /** Makes the folder equal to a fresh checkout, writing only the files that differ. */
  async reset(commit: string): Promise<void> {
    sweep(this.dir)
    await this.#git(['read-tree', '--reset', '-u', commit])
    await this.#git(['clean', '-ffdxq'])
  }

  /** The regular files that were checked out. A link is left out, so that reading one never leaves the folder. */
  async files(): Promise<string[]> {
    const listed = entries(await this.#git(['ls-files', '-z', '-t', '--stage']))
    return listed.filter((line) => line.startsWith('H 100')).map((line) => line.slice(line.indexOf('\t') + 1))
  }

  /** Files and whole folders that the commit does not hold, ignored ones included. */
  async untracked(): Promise<string[]> {
    sweep(this.dir)
    return entries(await this.#git(['ls-files', '-z', '--others', '--directory'])).map((path) =>
      path.replace(/\/$/, ''),
    )
  }

  /** The links that no commit holds, and that lead neither into the folder nor into one that is `allowed`. */
  async strayLinks(allowed: string[]): Promise<string[]> {
    sweep(this.dir)
    const made = entries(await this.#git(['ls-files', '-z', '--others']))
    const targets = await Promise.all(made.map((path) => realpath(join(this.dir, path)).catch(() => '/')))
    return made.filter((_, index) => ![this.dir, ...allowed].some((folder) => isInside(targets[index] ?? '/', folder)))
  }

  /** Stages what changed, path by path. Nothing may be running in the folder. */
  async snapshot(rules: SnapshotRules): Promise<Snapshot> {
    sweep(this.dir)
    const excluded = [...BY_PRODUCTS, ...rules.installed.map(exactly)].map((pattern) => `--exclude=${pattern}`)
    const listed = await this.#git(['ls-files', '-z', '--others', '--modified', '--exclude-standard', ...excluded])
    const paths = [...new Set(entries(listed))]
    if (paths.length > MOST_FILES) {
      const refused = [`${paths.length} files changed, and the limit is ${MOST_FILES}. Put build output in .gitignore.`]
      return { tree: await this.#git(['write-tree']), refused }
    }
    const seen = await Promise.all(paths.map(async (path) => ({ path, ...(await this.#inspect(path, rules)) })))
    for (const [flags, gone] of [
      [['--force-remove'], true],
      [['--add', '--replace'], false],
    ] as const) {
      const chosen = seen.filter((file) => !file.refusal && file.gone === gone).map(({ path }) => `${path}\0`)
      if (chosen.length > 0) await this.#git(['update-index', ...flags, '-z', '--stdin'], chosen.join(''))
    }
    const refused = seen.flatMap(({ path, refusal }) => (refusal ? `${path} ${refusal}.` : []))
    return { tree: await this.#git(['write-tree']), refused }
  }

  async #inspect(path: string, rules: SnapshotRules): Promise<{ gone?: boolean; refusal?: string }> {
    if (rules.isProtected(path)) return { refusal: 'is protected' }
    const file = join(this.dir, path)
    const isBehindLink = (await realpath(dirname(file)).catch(() => undefined)) !== dirname(file)
    const stats = isBehindLink ? undefined : await lstat(file).catch(ifMissing)
    if (!stats || stats.isDirectory()) return { gone: true }
    if (stats.size > LARGEST_FILE) return { refusal: `has ${stats.size} bytes, and the limit is 1 MB` }
    if (stats.isSymbolicLink()) {
      const link = await readlink(file)
      const target = await realpath(file).catch(() => resolve(dirname(file), link))
      if (isAbsolute(link) || !isInside(target, this.dir)) return { refusal: 'is a link that leaves the project' }
      if (rules.isProtected(portablePath(target, this.dir))) return { refusal: 'is a link to a protected path' }
    }
    return { gone: false }
  }
}

/** A gitignore pattern for one path. */
function exactly(path: string): string {
  return `/${path.replace(/[\\*?[ ]/g, '\\$&')}`
}

/** Removes what git would skip or hang on: a repository that an agent made, and FIFOs and sockets. */
function sweep(dir: string): void {
  for (const entry of readdirSync(dir, { withFileTypes: true })) {
    if (entry.name.toLowerCase() === '.git' || entry.isFIFO() || entry.isSocket()) {
      rmSync(join(dir, entry.name), { recursive: true, force: true })
    } else if (entry.isDirectory()) sweep(join(dir, entry.name))
  }
}
