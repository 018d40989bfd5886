import { constants, existsSync, realpathSync } from 'node:fs'
import { mkdir, open, realpath, type FileHandle } from 'node:fs/promises'
import { basename, dirname, join, resolve } from 'node:path'
import { ifMissing } from '../../base/error.ts'
import { isInside } from '../../base/paths.ts'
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
  async resolve(typed: string, need: Need): Promise<string> {
    const { cwd, home } = this.#place
    const absolute = resolve(
      cwd,
      typed.replace(/^~(?=$|\/)/, () => home),
    )
    const path = await realOrPlanned(absolute)
    if (this.allows(path, need)) return path
    if (this.allows(path, 'read')) throw new Refusal(`${typed} is read-only.`)
    throw new Refusal(`${typed} is outside the folders that you may use.`)
  }

  /** Of a real path. */
  allows(path: string, need: Need): boolean {
    const access = this.#mounts.find((mount) => isInside(path, mount.path))?.access
    return access === 'write' || access === need
  }

  async read(typed: string): Promise<Buffer> {
    return this.#withFile(await this.resolve(typed, 'read'), O_RDONLY, async (file, size) => {
      if (size > LARGEST_FILE_MB * 2 ** 20) throw new Error(`${typed} is over ${LARGEST_FILE_MB} MB.`)
      return file.readFile()
    })
  }

  async write(typed: string, text: string): Promise<void> {
    const path = await this.resolve(typed, 'write')
    await mkdir(dirname(path), { recursive: true })
    await this.#withFile(path, O_WRONLY | O_CREAT | O_TRUNC, (file) => file.writeFile(text))
  }

  // A process of the room's can swap a folder for a link at any moment. Linux can name a folder that is already
  // open, so there the file is opened in the very folder that was checked.
  async #withFile<T>(path: string, flags: number, use: (file: FileHandle, size: number) => Promise<T>): Promise<T> {
    const handles: FileHandle[] = []
    try {
      handles.push(await open(dirname(path), O_RDONLY | O_DIRECTORY))
      const folder = process.platform === 'linux' ? `/proc/self/fd/${handles[0]!.fd}` : dirname(path)
      if ((await realpath(folder)) !== dirname(path)) throw new Refusal(`${path} moved while it was being opened.`)
      const file = await open(join(folder, basename(path)), flags | O_NOFOLLOW | O_NONBLOCK)
      handles.push(file)
      const stats = await file.stat()
      if (!stats.isFile()) throw new Error(`${path} is ${stats.isDirectory() ? 'a directory' : 'not a regular file'}.`)
      return await use(file, stats.size)
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException
      if (code === 'ELOOP') throw new Refusal(`${path} is a link to something that does not exist.`)
      if (code === 'ENOENT') throw new Error(`File does not exist: ${path}`)
      throw code?.startsWith('E') ? new Error(`${path} cannot be opened (${code}).`) : error
    } finally {
      await Promise.all(handles.map((handle) => handle.close()))
    }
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
    .map(({ path, access }) => ({ access, path: existsSync(path) ? realpathSync.native(path) : path }))
    .toSorted((a, b) => b.path.length - a.path.length)
}

async function realOrPlanned(path: string): Promise<string> {
  return (await realpath(path).catch(ifMissing)) ?? join(await realOrPlanned(dirname(path)), basename(path))
}
