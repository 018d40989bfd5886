import { readdirSync, statSync, type Dirent } from 'node:fs'
import { quietly } from './error.ts'

const MOST_ENTRIES = 100_000
const BORROWED = /^(?:node_modules|\.git|\.?venv|site-packages|__pycache__)$/

interface Found {
  path: string
  /** Below the root, with forward slashes. */
  name: string
  entry: Dirent
}

/**
 * What lies below a folder, nearest first, following no link. A folder is yielded before `enter` is asked about it. By
 * default other people's packages are passed over.
 */
export function* walk(
  root: string,
  enter = (_path: string, name: string): boolean => !isBorrowed(name),
  most = MOST_ENTRIES,
): Generator<Found> {
  const folders = [{ path: root, prefix: '' }]
  let seen = 0
  for (const folder of folders) {
    for (const entry of quietly(() => readdirSync(folder.path, { withFileTypes: true })) ?? []) {
      if (seen++ > most) return
      const [path, name] = [`${folder.path}/${entry.name}`, folder.prefix + entry.name]
      yield { path, name, entry }
      if (entry.isDirectory() && enter(path, entry.name)) folders.push({ path, prefix: `${name}/` })
    }
  }
}

export function isBorrowed(name: string): boolean {
  return BORROWED.test(name)
}

/** The file itself, or the regular files below the folder. */
export function* filesAt(root: string, enter?: (path: string, name: string) => boolean): Generator<string> {
  if (quietly(() => statSync(root))?.isFile()) yield root
  else for (const { path, entry } of walk(root, enter)) if (entry.isFile()) yield path
}
