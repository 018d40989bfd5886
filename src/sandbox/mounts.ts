import { type Stats, lstatSync, readlinkSync } from 'node:fs'
import { dirname, isAbsolute, join, parse, resolve, sep } from 'node:path'
import { isInside } from '../base/paths.ts'
import type { Mount } from './seam.ts'

export interface RealMount extends Omit<Mount, 'access'> {
  /** `list`: a read-only folder that holds only the mounts and links that the layout puts in it. */
  access: Mount['access'] | 'list'
  isFolder: boolean
}

interface Link {
  path: string
  target: string
}

export interface Layout {
  /** By real path, each after those that hold it. */
  mounts: RealMount[]
  /** The symlinks that lead from the names that were asked for to the real paths. */
  links: Link[]
}

const MOST_LINKS = 40

/**
 * Works on real paths, so that what is hidden is hidden under every name. Only hiding closes a Unix socket: a read-only
 * mount still lets programs connect, and a system call filter cannot see the path.
 */
export function layOut(wanted: Mount[]): Layout {
  const found = wanted.flatMap((mount) => {
    const end = follow(mount.path)
    return end ? [{ ...mount, ...end }] : []
  })
  // A link in a writable folder may be an agent's work, and must not bring its target in.
  const writable = found.filter(({ access }) => access === 'write')
  const isPlanted = (link: Link): boolean => writable.some(({ path }) => isInside(link.path, path))
  const kept = found.filter(({ links }) => !links.some(isPlanted))

  return merge({
    mounts: kept.map(({ links: _links, ...mount }) => mount),
    links: kept.flatMap(({ access, links }) => (access === 'hide' ? [] : links)),
  })
}

/** For backends that start from nothing: leaves out what hides nothing, and links that a mount already shows. */
export function withoutIdle({ mounts, links }: Layout): Layout {
  const access = new Map(mounts.map((mount) => [mount.path, mount.access]))
  const around = (path: string): RealMount['access'] => {
    const parent = dirname(path)
    return parent === path ? 'hide' : (access.get(parent) ?? around(parent))
  }
  return {
    mounts: mounts.filter((mount) => mount.access !== 'hide' || around(mount.path) !== 'hide'),
    links: links.filter((link) => !isShown(around(link.path))),
  }
}

/** Whether all that really lies there can be seen. */
export function isShown(access: RealMount['access']): boolean {
  return access === 'read' || access === 'write'
}

/** Of two mounts of one path the later decides, unless the earlier hides it. */
export function merge(...layouts: Layout[]): Layout {
  const mounts = new Map<string, RealMount>()
  for (const mount of layouts.flatMap((layout) => layout.mounts)) {
    if (mounts.get(mount.path)?.access !== 'hide') mounts.set(mount.path, mount)
  }
  const links = new Map(layouts.flatMap((layout) => layout.links).map((link) => [link.path, link]))
  return { mounts: [...mounts.values()].sort((a, b) => a.path.length - b.path.length), links: [...links.values()] }
}

/** Like `realpath`, but also tells which links it passed. */
function follow(start: string): { path: string; isFolder: boolean; links: Link[] } | undefined {
  const links: Link[] = []
  const ahead = resolve(start).split(sep).slice(1)
  let path = parse(resolve(start)).root
  let isFolder = true
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    const next = join(path, name)
    const stats: Stats | undefined = isFolder ? lstatSync(next, { throwIfNoEntry: false }) : undefined
    if (!stats || links.length > MOST_LINKS) return undefined
    if (stats.isSymbolicLink()) {
      const target = readlinkSync(next)
      links.push({ path: next, target })
      ahead.unshift(...target.split(sep))
      if (isAbsolute(target)) path = sep
    } else {
      path = next
      isFolder = stats.isDirectory()
    }
  }
  return { path, isFolder, links }
}
