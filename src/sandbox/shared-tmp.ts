import { lstatSync, mkdirSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { Cleanup } from '../base/cleanup.ts'
import { layOut } from './mounts.ts'
import type { Mount } from './seam.ts'

/** A folder that serves as /tmp. */
export interface SharedTmp {
  folder: string
  /**
   * The folders of the real /tmp under which any sharer mounts something. Each sharer mounts over them all, because a
   * mount point cannot be renamed: otherwise one could put files of its own in the place of another's mounts.
   */
  pins: string[]
}

const sharers = new Map<string, Set<Mount[]>>()

/** Joins those who share `folder`. Call the result when the enclosure starts: it gives nothing if sharing is unsafe. */
export function shareTmp(folder: string, mounts: Mount[], cleanup: Cleanup): () => SharedTmp | undefined {
  const all = sharers.get(folder) ?? new Set()
  sharers.set(folder, all.add(mounts))
  cleanup.add('leave the shared temporary folder', () => all.delete(mounts) && all.size === 0 && sharers.delete(folder))
  return () => {
    const places = [...all].map(layOut).flatMap((layout) => [...layout.mounts, ...layout.links])
    const pins = [...new Set(places.flatMap(({ path }) => /^\/tmp\/[^/]+/.exec(path) ?? []))]
    return pins.every((pin) => isPinnable(pin, join(folder, basename(pin)))) ? { folder, pins } : undefined
  }
}

function isPinnable(real: string, point: string): boolean {
  if (!lstatSync(real).isDirectory()) return false
  const there = lstatSync(point, { throwIfNoEntry: false })
  if (!there) mkdirSync(point)
  return there?.isDirectory() ?? true
}
