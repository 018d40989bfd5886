import { stat } from 'node:fs/promises'
import { join, posix } from 'node:path'
import { QualityLoopError, ifMissing } from '../base/error.ts'
import { makeFolder, writeFixture, type Fill } from './fixture.ts'
import { swapTargets } from './swap-targets.ts'

export interface RoomFolders {
  work: string
  home: string
}

interface Placement {
  fixture: string
  folder: keyof RoomFolders
  /** The path below that folder. Empty for the folder itself. */
  names: string[]
}

/** Copies fixtures into a room: `~/...` into its private home, any other key into its working folder. */
export async function placeFiles(files: Record<string, string>, at: RoomFolders, fill: Fill): Promise<void> {
  for (const { fixture, folder, names } of await placements(files)) {
    let target = at[folder]
    for (const name of names) {
      await makeFolder(target)
      target = join(target, name)
    }
    await writeFixture(fixture, target, fill)
  }
}

/** Refuses a missing fixture or a key that cannot work, so that it is found before any spend. */
export async function checkPlacements(files: Record<string, string>, swap: Record<string, string> = {}): Promise<void> {
  await placements(files)
  for (const { key, fixture } of swapTargets(swap)) await isFolder('swap', key, fixture)
}

/** Outermost first, so that a file can be laid over a starting project in whichever order the two are written. */
async function placements(files: Record<string, string>): Promise<Placement[]> {
  const found: Placement[] = []
  for (const [key, fixture] of Object.entries(files)) {
    const inHome = /^~(?:$|\/)/.test(key)
    const names = posix
      .normalize(inHome ? `.${key.slice(1)}` : key)
      .split('/')
      .filter((name) => name !== '.' && name !== '')
    if (posix.isAbsolute(key) || names[0] === '..') {
      throw new QualityLoopError(
        'bad-placement',
        `files: "${key}" is outside the room. Use a relative path for its working folder, "~/..." for its private home, or swap for a real file.`,
      )
    }
    if (!(await isFolder('files', key, fixture)) && names.length === 0) {
      throw new QualityLoopError(
        'bad-placement',
        `files: "${key}" is a folder, and ${fixture} is a file. Put the file's name in the key.`,
      )
    }
    found.push({ fixture, folder: inHome ? 'home' : 'work', names })
  }
  return found.toSorted((a, b) => a.names.length - b.names.length)
}

async function isFolder(setting: 'files' | 'swap', key: string, fixture: string): Promise<boolean> {
  const stats = await stat(fixture).catch(ifMissing)
  if (stats) return stats.isDirectory()
  throw new QualityLoopError(
    'missing-fixture',
    `${setting}: the fixture for "${key}" is missing: ${fixture}. The key is where it goes, and the value is its path from the project root.`,
  )
}
