// Reading folders that an agent wrote: no link is followed, no FIFO opened, and nothing in them is run.
import {
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readSync,
  readdirSync,
  realpathSync,
  type Stats,
} from 'node:fs'
import { join } from 'node:path'
import { setImmediate } from 'node:timers/promises'

/** Folders that tools manage. They are copied as they are, and their changes are summed up. */
export const TOOL_FOLDERS: ReadonlySet<string> = new Set(['.git', 'node_modules', '.npm', '__pycache__'])

export interface Entry {
  path: string
  /** Below the root, with forward slashes. Empty for the root. */
  name: string
  /** Absent for what cannot be looked at. */
  stats?: Stats
}

const ENTRIES_A_TURN = 500

/**
 * Visits `root` and all below it, parents first. A folder is entered unless `visit` returns false. The calls are
 * synchronous, which takes a fifth of the CPU, with pauses so that other rooms go on.
 */
export async function walk(root: string, visit: (entry: Entry) => boolean | void): Promise<void> {
  const waiting: Entry[] = [{ path: root, name: '' }]
  for (let seen = 1, entry = waiting.pop(); entry; seen++, entry = waiting.pop()) {
    if (seen % ENTRIES_A_TURN === 0) await setImmediate()
    const { path, name } = entry
    let children: string[] = []
    try {
      const stats = lstatSync(path, { throwIfNoEntry: false })
      // Gone meanwhile, unless it is only that the name is not UTF-8.
      if (!stats && !name.includes('\uFFFD')) continue
      if (stats?.isDirectory()) children = readdirSync(path)
      entry.stats = stats
    } catch {
      // No permission, or a path too long: visited without stats.
    }
    if (visit(entry) === false) continue
    for (const child of children.sort().reverse()) {
      waiting.push({ path: join(path, child), name: name ? `${name}/${child}` : child })
    }
  }
}

/** The bytes of a file that `walk` saw below a real path, unless it cannot be read or has been replaced since. */
export function readSeen(path: string, seen: Stats): Buffer | undefined {
  let file: number | undefined
  try {
    file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK)
    const opened = fstatSync(file)
    // A process that is still alive could have made a folder on the way into a link.
    if (!opened.isFile() || realpathSync.native(path) !== path || lstatSync(path).ino !== opened.ino) return undefined
    const bytes = Buffer.allocUnsafe(seen.size)
    return bytes.subarray(0, readSync(file, bytes))
  } catch {
    return undefined
  } finally {
    if (file !== undefined) closeSync(file)
  }
}
