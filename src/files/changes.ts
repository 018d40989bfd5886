import { mkdir, realpath, rm, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { maskData, type Mask } from '../base/mask.ts'
import { isInside } from '../base/paths.ts'
import { count } from '../base/text.ts'
import type { FileChange } from '../record/schema.ts'
import { describeChange } from './describe.ts'
import type { RoomFolders } from './place.ts'
import { MOST_COPIED_BYTES, survey, takeSnapshot, type Root, type Snapshot } from './snapshot.ts'

export interface Watch {
  /** What differs from the snapshot now, with masked copies under `recordDir/files`. Can be called again. */
  collect(recordDir: string, mask: Mask): Promise<FileChange[]>
}

const MOST_LISTED = 2000

/** Takes a snapshot of a room's folders. `scratch` is out of the room's sight, and the caller removes it. */
export async function watchFolders(at: RoomFolders, scratch: string): Promise<Watch> {
  const [work, home] = await Promise.all([realpath(at.work), realpath(at.home)])
  const roots = [
    { path: work, label: '' },
    { path: home, label: '~' },
  ]
  return watchRoots(roots, scratch)
}

export async function watchRoots(roots: Root[], scratch: string): Promise<Watch> {
  const snapshot = await takeSnapshot(roots, scratch)
  const saved = new Set<string>()
  let last: Promise<unknown> = Promise.resolve()
  const collect = async (recordDir: string, mask: Mask): Promise<FileChange[]> => {
    const changes = await saveChanges(roots, snapshot, recordDir, mask)
    const current = new Set(changes.flatMap((change) => (change.saved ? [join(recordDir, change.saved)] : [])))
    for (const path of saved) if (isInside(path, recordDir) && !current.has(path)) await rm(path, { force: true })
    for (const path of current) saved.add(path)
    return changes
  }
  return {
    collect(recordDir, mask) {
      const changes = last.then(() => collect(recordDir, mask))
      last = changes.catch(() => {})
      return changes
    },
  }
}

async function saveChanges(roots: Root[], snapshot: Snapshot, recordDir: string, mask: Mask): Promise<FileChange[]> {
  const { entries: before, since } = snapshot
  const after = await survey(roots, snapshot)
  // Shallowest first: past the limits, it is the deep and generated files that are left out.
  const keys = [...new Set([...before.keys(), ...after.keys()])].sort((a, b) => depth(a) - depth(b))
  const changes: FileChange[] = []
  let [left, unlisted] = [MOST_COPIED_BYTES, 0]
  for (const key of keys) {
    const described = await describeChange({ key, before: before.get(key), after: after.get(key), since, mask })
    if (!described) continue
    if (changes.length === MOST_LISTED) {
      unlisted++
      continue
    }
    const { copy, ...rest } = described
    const change: FileChange = maskData({ path: key, ...rest }, mask)
    if (copy && change.bytes <= left) {
      left -= change.bytes
      change.saved = `files/${copy.name}`
      await mkdir(join(recordDir, 'files'), { recursive: true })
      await writeFile(join(recordDir, change.saved), copy.content)
    } else if (copy) {
      change.note = `over ${MOST_COPIED_BYTES / 1e6} MB in all: not saved`
    }
    changes.push(change)
  }
  changes.sort((a, b) => (a.path < b.path ? -1 : 1))
  if (unlisted === 0) return changes
  const note = `${count(unlisted, 'more change')}, not listed`
  return [...changes, { path: '...', change: 'changed', form: 'ignored', bytes: 0, note }]
}

function depth(key: string): number {
  return key.split('/').length
}
