import { lstatSync, readlinkSync, type Stats } from 'node:fs'
import { basename, dirname, isAbsolute, join } from 'node:path'
import { quietly } from '../base/error.ts'
import { isInside } from '../base/paths.ts'
import { walk } from '../base/walk.ts'

const MOST_HOPS = 40

/** Resolves paths as the room's system did, also through links that the room made and has since removed. */
export class Links {
  /** By where the link stands. */
  readonly #made = new Map<string, string>()
  readonly #stats = new Map<string, Stats | undefined>()
  readonly #found = new Map<string, string[]>()

  /** What is there now, if anything. */
  stat(path: string): Stats | undefined {
    if (!this.#stats.has(path))
      this.#stats.set(
        path,
        quietly(() => lstatSync(path, { throwIfNoEntry: false })),
      )
    return this.#stats.get(path)
  }

  /** Where `path` leads. What does not exist is taken as written. */
  follow(path: string, cwd: string, budget = { hops: MOST_HOPS }): string {
    let here = isAbsolute(path) ? '/' : cwd
    for (const name of path.split('/')) {
      const next = join(here, name)
      const target = this.#target(next, cwd)
      here = target && budget.hops-- > 0 ? this.follow(target, here, budget) : next
    }
    return here
  }

  make(target: string, name: string, cwd: string): void {
    const place = this.#place(name, cwd)
    this.#made.set(this.stat(place)?.isDirectory() ? join(place, basename(target)) : place, target)
  }

  move(from: string, to: string, cwd: string): void {
    const target = this.#made.get(this.#place(from, cwd))
    this.remove(from, cwd)
    if (target) this.#made.set(this.#place(to, cwd), target)
  }

  remove(name: string, cwd: string): void {
    this.#made.delete(this.#place(name, cwd))
  }

  /** Where the links below one of the room's folders lead. */
  under(folder: string): string[] {
    if (!this.#found.has(folder)) this.#found.set(folder, this.stat(folder)?.isDirectory() ? linksOnDisk(folder) : [])
    const made = [...this.#made.keys()].filter((link) => isInside(link, folder))
    return [...made, ...(this.#found.get(folder) ?? [])].map((link) => this.follow(link, '/'))
  }

  #place(name: string, cwd: string): string {
    return join(this.follow(dirname(name), cwd), basename(name))
  }

  #target(path: string, cwd: string): string | undefined {
    // On disk these speak of this process, and not of the room's.
    if (/^\/proc\/[^/]+\/root$/.test(path)) return '/'
    if (path === '/proc/self/cwd') return cwd
    if (/^\/(?:proc|dev)\//.test(path)) return undefined
    return this.#made.get(path) ?? (this.stat(path)?.isSymbolicLink() ? readlinkSync(path) : undefined)
  }
}

function linksOnDisk(folder: string): string[] {
  return [...walk(folder)].filter(({ entry }) => entry.isSymbolicLink()).map(({ path }) => path)
}
