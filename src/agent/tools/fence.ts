import { closeSync, constants, existsSync, fstatSync, openSync, realpathSync } from 'node:fs'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { basename, dirname, join, resolve } from 'node:path'
import { expandHome, isInside } from '../../base/paths.ts'
import type { Mount } from '../../sandbox/seam.ts'
import type { Workplace } from '../seam.ts'
import { Refusal } from './tool.ts'

type Need = 'read' | 'write'

const { O_RDONLY, O_WRONLY, O_CREAT, O_TRUNC, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = constants
const LARGEST_FILE_MB = 20

/** Keeps file tools, which run outside any sandbox, to a workplace's folders. Every symlink is followed first. */
export class Fence {
  readonly #place: Workplace
  readonly #mounts: Mount[]

  constructor(place: Workplace) {
    this.#place = place
    this.#mounts = mountsOf(place)
  }

  /** The real path of what the model typed, which need not exist. */
  resolve(typed: string, need: Need): string {
    const { cwd, home } = this.#place
    const absolute = resolve(cwd, expandHome(typed, home))
    const path = realOrPlanned(absolute)
    if (this.allows(path, need)) return path
    if (this.allows(path, 'read')) throw new Refusal(`${typed} is read-only.`)
    throw new Refusal(`${typed} is outside the folders that you may use.`)
  }

  /** Of a real path. */
  allows(path: string, need: Need): boolean {
    const access = this.#mounts.find((mount) => isInside(path, mount.path))?.access
    return access === 'write' || access === need
  }

  read(typed: string): Buffer {
    return withFile(this.resolve(typed, 'read'), O_RDONLY, (file, size) => {
      if (size > LARGEST_FILE_MB * 2 ** 20) throw new Error(`${typed} is over ${LARGEST_FILE_MB} MB.`)
      return readFileSync(file)
    })
  }

  write(typed: string, text: string): void {
    const path = this.resolve(typed, 'write')
    mkdirSync(dirname(path), { recursive: true })
    withFile(path, O_WRONLY | O_CREAT | O_TRUNC, (file) => writeFileSync(file, text))
  }
}

// A process of the room's can swap a folder for a link at any moment. Linux can name a folder that is already open,
// so there the file is opened in the very folder that was checked.
function withFile<T>(path: string, flags: number, use: (file: number, size: number) => T): T {
  const opened: number[] = []
  try {
    opened.push(openSync(dirname(path), O_RDONLY | O_DIRECTORY))
    const folder = process.platform === 'linux' ? `/proc/self/fd/${opened[0]}` : dirname(path)
    if (realpathSync.native(folder) !== dirname(path)) throw new Refusal(`${path} moved while it was being opened.`)
    const file = openSync(join(folder, basename(path)), flags | O_NOFOLLOW | O_NONBLOCK)
    opened.push(file)
    const stats = fstatSync(file)
    if (!stats.isFile()) throw new Error(`${path} is ${stats.isDirectory() ? 'a directory' : 'not a regular file'}.`)
    return use(file, stats.size)
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    if (code === 'ELOOP') throw new Refusal(`${path} is a link to something that does not exist.`)
    if (code === 'ENOENT') throw new Error(`File does not exist: ${path}`)
    throw code?.startsWith('E') ? new Error(`${path} cannot be opened (${code}).`) : error
  } finally {
    for (const descriptor of opened) closeSync(descriptor)
  }
}

/** Deepest first. What the sandbox hides or keeps read-only inside the workplace's folders is so here too. */
function mountsOf({ writable, readable, confinement }: Workplace): Mount[] {
  const given = [
    ...writable.map((path): Mount => ({ path, access: 'write' })),
    ...readable.map((path): Mount => ({ path, access: 'read' })),
  ]
  const narrowed = (confinement?.spec.mounts ?? []).filter(
    ({ path, access }) => access !== 'write' && given.some((folder) => isInside(path, folder.path)),
  )
  return [...narrowed, ...given]
    .map(({ path, access }) => ({ access, path: realOrPlanned(path) }))
    .toSorted((a, b) => b.path.length - a.path.length)
}

function realOrPlanned(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : join(realOrPlanned(dirname(path)), basename(path))
}
