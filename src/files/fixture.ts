import { isUtf8 } from 'node:buffer'
import { constants } from 'node:fs'
import {
  chmod,
  copyFile,
  lstat,
  mkdir,
  readFile,
  readdir,
  realpath,
  rm,
  stat,
  symlink,
  writeFile,
} from 'node:fs/promises'
import { basename, dirname, join, relative } from 'node:path'
import { QualityLoopError, ifMissing } from '../base/error.ts'
import { isInside } from '../base/paths.ts'
import { copyTree } from './copy.ts'
import { TOOL_FOLDERS } from './tree.ts'

/** Fills the placeholders in a text fixture. */
export type Fill = (text: string) => string

const LARGEST_FILLED_BYTES = 16_000_000

/**
 * Writes a fixture, a file or a folder, at `target`, whose parent exists. A folder is merged into one that is there.
 * Anything else in the way is replaced and never written through, as it may be a link to somewhere else.
 */
export async function writeFixture(fixture: string, target: string, fill: Fill): Promise<void> {
  const root = await realpath(fixture)
  await write(root, target, [])

  async function write(source: string, to: string, above: string[]): Promise<void> {
    const stats = await stat(source)
    if (stats.isFile()) return writeOne(source, to, stats, fill)
    if (!stats.isDirectory()) throw badFixture(source, 'is neither a file nor a folder')
    if (above.some((folder) => isInside(folder, source))) throw badFixture(source, 'is linked to from inside itself')
    if (TOOL_FOLDERS.has(basename(source))) {
      await rm(to, { recursive: true, force: true })
      return copyTree(source, to)
    }
    await makeFolder(to)
    for (const entry of await readdir(source, { withFileTypes: true })) {
      const [path, next] = [join(source, entry.name), join(to, entry.name)]
      const real = entry.isSymbolicLink() ? await realpath(path).catch(ifMissing) : path
      if (!real) throw badFixture(path, 'is a link to nothing')
      if (entry.isSymbolicLink() && isInside(real, root)) {
        await rm(next, { recursive: true, force: true })
        await symlink(relative(dirname(next), join(target, relative(root, real))) || '.', next)
      } else {
        // A link that leaves the fixture becomes a copy: kept as a link, it would be a way to the user's own file.
        await write(real, next, [...above, source])
      }
    }
  }
}

/** Makes `path` a real, writable folder. */
export async function makeFolder(path: string): Promise<void> {
  const there = await lstat(path).catch(ifMissing)
  if (there?.isDirectory()) return chmod(path, there.mode | 0o700)
  if (there) await rm(path)
  await mkdir(path)
}

async function writeOne(source: string, to: string, stats: { size: number; mode: number }, fill: Fill): Promise<void> {
  await rm(to, { recursive: true, force: true })
  const bytes = stats.size <= LARGEST_FILLED_BYTES ? await readFile(source) : undefined
  if (bytes) await writeFile(to, isUtf8(bytes) && !bytes.includes(0) ? fill(bytes.toString()) : bytes, { flag: 'wx' })
  else await copyFile(source, to, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL)
  await chmod(to, (stats.mode & 0o777) | 0o600)
}

function badFixture(path: string, fault: string): QualityLoopError {
  return new QualityLoopError('bad-fixture', `${path} ${fault}, so it cannot be copied. Take it out of the fixture.`)
}
