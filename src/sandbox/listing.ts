// Linux drops the cover of a file that is replaced from outside, and cannot cover one that is not there yet.
// So a folder with something to hide is not mounted itself: the entries that may be seen are, one by one.
import { type Dirent, opendirSync, readlinkSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { quietly } from '../base/error.ts'
import { ancestors, realPath } from '../base/paths.ts'
import { type Layout, type RealMount, merge } from './mounts.ts'
import type { Project } from './seam.ts'

/** Each entry is a mount, and bubblewrap reads the whole table of mounts again for each one. */
const MOST_ENTRIES = 256
const MOST_FOLDERS = 64
/** Test runs make these anew, and no product runs from them. */
const CACHE = /\/(?:coverage|htmlcov|test-results|__pycache__|\.\w+_cache)$/

/** Lists the project's root and each read-only folder above something hidden, outermost first, as far as is cheap. */
export function withListings(layout: Layout, { root, isPrivate }: Project): Layout {
  const known = new Map(layout.mounts.map(({ path, access }) => [path, access]))
  const isReadOnly = (folder: string): boolean => ancestors(folder).flatMap((up) => known.get(up) ?? [])[0] === 'read'
  const holders = layout.mounts.flatMap(({ path, access }) => (access === 'hide' ? ancestors(dirname(path)) : []))
  const folders = [...new Set([realPath(root), ...holders.toSorted((a, b) => a.length - b.length)])].filter(isReadOnly)

  const shown: Layout = { mounts: [], links: [] }
  const listed: RealMount[] = []
  let spare = MOST_ENTRIES
  for (const folder of folders.slice(0, MOST_FOLDERS)) {
    const entries = quietly(() => entriesOf(folder, spare))
    if (!entries) continue
    spare -= entries.length
    listed.push({ path: folder, access: 'list', isFolder: true })
    for (const entry of entries) {
      const path = join(folder, entry.name)
      if (known.has(path) || isPrivate(path)) continue
      if (entry.isSymbolicLink()) quietly(() => shown.links.push({ path, target: readlinkSync(path) }))
      else shown.mounts.push({ path, access: 'read', isFolder: entry.isDirectory() })
    }
  }
  return merge(layout, shown, { mounts: listed, links: [] })
}

/** Returns a function that names the folders to read whose mounts no longer lead to what lies at their paths. */
export function watchMounts({ mounts }: Layout): () => string[] {
  // A mount holds on to its folder, so no new one can get the same number.
  const inode = (path: string): number | undefined => quietly(() => statSync(path).ino)
  const folders = mounts.filter(({ path, access, isFolder }) => access === 'read' && isFolder && !CACHE.test(path))
  const before = folders.map(({ path }) => [path, inode(path)] as const)
  return () => before.flatMap(([path, number]) => (inode(path) === number ? [] : path))
}

/** Nothing if there are more than `most`, and then the rest are not read. */
function entriesOf(folder: string, most: number): Dirent[] | undefined {
  const entries: Dirent[] = []
  const open = opendirSync(folder)
  try {
    for (let entry = open.readSync(); entry; entry = open.readSync()) if (entries.push(entry) > most) return undefined
    return entries
  } finally {
    open.closeSync()
  }
}
