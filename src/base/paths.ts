import { existsSync, realpathSync } from 'node:fs'
import { createRequire } from 'node:module'
import { homedir } from 'node:os'
import { dirname, isAbsolute, join, relative, sep } from 'node:path'

/** Where quality-loop itself is installed. */
export const packageRoot: string = dirname(createRequire(import.meta.url).resolve('quality-loop/package.json'))

/** A file that ships in the package, such as `dist/guardian.js` or `assets/operator.md`. */
export function packageFile(path: string): string {
  return join(packageRoot, path)
}

/** Whether `path` is `folder` or lies under it. Compares text: resolve symlinks first. */
export function isInside(path: string, folder: string): boolean {
  const rest = relative(folder, path)
  return rest !== '..' && !rest.startsWith(`..${sep}`) && !isAbsolute(rest)
}

/** The path with a leading `~` spelt out. */
export function expandHome(path: string, home = homedir()): string {
  return path.replace(/^~(?=$|\/)/, () => home)
}

/** The path with its symlinks resolved, or as it is if nothing is there. */
export function realPath(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : path
}

/** A relative path with forward slashes, as reports and stored files spell it. */
export function portablePath(path: string, from: string): string {
  return relative(from, path).split(sep).join('/')
}

/** The folder and each one above it, nearest first. */
export function ancestors(folder: string): string[] {
  return dirname(folder) === folder ? [folder] : [folder, ...ancestors(dirname(folder))]
}
