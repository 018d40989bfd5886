import { constants } from 'node:fs'
import { chmod, copyFile, lstat, mkdir, readdir, readlink, realpath, symlink, utimes } from 'node:fs/promises'
import { isAbsolute, join, relative, sep } from 'node:path'
import { isInside } from '../base/paths.ts'
import { allEnded } from '../base/promises.ts'

/**
 * Copies what is in `from` into `to`, which holds none of the same files. The copy shares nothing that can be written
 * to: files are clones or copies, never hard links, and a link into `from` comes to point into `to`. No link is
 * followed, and FIFOs and sockets are left out.
 */
export async function copyTree(from: string, to: string): Promise<void> {
  const spellings = [from, await realpath(from)]
  const retarget = (link: string): string => {
    const root = isAbsolute(link) && spellings.find((spelling) => isInside(link, spelling))
    return root ? join(to, relative(root, link)) : link
  }
  await copyFolder(from, to, retarget)
}

async function copyFolder(from: string, to: string, retarget: (link: string) => string): Promise<void> {
  const [entries] = await Promise.all([readdir(from, { withFileTypes: true }), mkdir(to, { recursive: true })])
  // Build tools compare a project's times, but not those of its packages, where keeping them doubles the work.
  const exact = !`${from}${sep}`.includes(`${sep}node_modules${sep}`)
  await allEnded(
    entries.map(async (entry) => {
      const [source, target] = [join(from, entry.name), join(to, entry.name)]
      if (entry.isSymbolicLink()) return symlink(retarget(await readlink(source)), target)
      if (entry.isDirectory()) await copyFolder(source, target, retarget)
      else if (entry.isFile()) await copyFile(source, target, constants.COPYFILE_FICLONE | constants.COPYFILE_EXCL)
      else return
      if (!exact) return
      const { mode, atimeMs, mtimeMs } = await lstat(source)
      if (entry.isDirectory()) await chmod(target, mode | 0o700)
      await utimes(target, atimeMs / 1000, mtimeMs / 1000)
    }),
  )
}
