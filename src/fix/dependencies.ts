import { existsSync, mkdirSync, readdirSync, realpathSync, symlinkSync } from 'node:fs'
import { basename, dirname, join, relative } from 'node:path'
import { isInside } from '../base/paths.ts'

/**
 * Installed packages. They lie outside the tree, where no agent's tool can write, and the tree gets links to them.
 * `paths` lead to them from `root`, and are where they belong in the tree.
 */
export interface Dependencies {
  root: string
  paths: string[]
}

export const DEPENDENCY_FOLDER = /(?:^|\/)(?:node_modules|\.?venv|vendor)$/
export const LOCK_FILE =
  /(?:^|\/)(?:package(?:-lock)?\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|[^/]+\.lockb?|requirements[^/]*\.txt|pyproject\.toml|go\.(?:mod|sum)|Cargo\.toml)$/

// Tools write here, so each checkout starts with none.
const CACHE = /^\.(?:cache|vite|vite-temp|vitest|tmp)$/

/** With no set-up command, the packages that the user has installed serve, read-only. */
export function borrowDependencies(top: string, files: string[]): Dependencies {
  const folders = new Set(['.', ...files.filter((path) => LOCK_FILE.test(path)).map(dirname)])
  const names = ['node_modules', '.venv', 'venv']
  const paths = [...folders].flatMap((folder) => names.map((name) => join(folder, name)))
  return { root: top, paths: paths.filter((path) => existsSync(join(top, path))) }
}

/** Links them into a fresh tree, and gives the folders that a sandbox must show for the links to work. */
export function linkDependencies({ root, paths }: Dependencies, tree: string): string[] {
  const shown = new Set<string>()
  const linkPackages = (from: string, to: string): void => {
    mkdirSync(to)
    for (const entry of readdirSync(from, { withFileTypes: true })) {
      const [source, link] = [join(from, entry.name), join(to, entry.name)]
      if (CACHE.test(entry.name)) continue
      if (entry.isDirectory() && entry.name.startsWith('@')) linkPackages(source, link)
      else symlinkSync(entry.isSymbolicLink() ? follow(source) : source, link)
    }
  }
  // A workspace's own package must lead to the tree's copy of it.
  const follow = (link: string): string => {
    const target = existsSync(link) ? realpathSync(link) : link
    if (isInside(target, root) && !target.includes('/node_modules/')) return join(tree, relative(root, target))
    if (!isInside(root, target) && !isInside(target, root)) shown.add(target)
    return link
  }
  for (const path of paths) {
    const [from, to] = [join(root, path), join(tree, path)]
    if (!isRealFolder(dirname(to)) || readdirSync(dirname(to)).includes(basename(to))) continue
    shown.add(from)
    if (basename(path) === 'node_modules') linkPackages(from, to)
    else symlinkSync(from, to)
  }
  return [...shown]
}

function isRealFolder(path: string): boolean {
  return existsSync(path) && realpathSync(path) === path
}
