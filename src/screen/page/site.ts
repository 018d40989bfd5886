import { readFile, realpath, stat } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { isInside, portablePath } from '../../base/paths.ts'

/** The files of one page screen. */
export interface Site {
  /** Where it starts, relative to its own URL. */
  entry: string
  /** The file that answers a path, if the page may have it. */
  find(path: string): Promise<string | undefined>
}

/** A folder is served whole. A file's neighbours may be other fixtures, so it brings along only those that it names. */
export async function loadSite(page: string): Promise<Site> {
  const real = await realpath(page)
  const isFolder = (await stat(real)).isDirectory()
  const folder = isFolder ? real : dirname(real)
  let named: Promise<Set<string>> | undefined
  return {
    entry: isFolder ? '' : encodeURIComponent(basename(real)),
    async find(path) {
      if (!isFolder && path === '') return real
      const file =
        (await fileIn(folder, join(folder, path))) ?? (await fileIn(folder, join(folder, path, 'index.html')))
      if (isFolder || !file || file === real) return file
      return (await (named ??= namedFrom(real, folder))).has(file) ? file : undefined
    },
  }
}

async function fileIn(folder: string, path: string): Promise<string | undefined> {
  const real = await realpath(path).catch(() => undefined)
  if (!real || !isInside(real, folder) || /(?:^|\/)\./.test(portablePath(real, folder))) return undefined
  return (await stat(real)).isFile() ? real : undefined
}

async function namedFrom(entry: string, folder: string): Promise<Set<string>> {
  const files = new Set([entry])
  for (const file of files) {
    if (!/\.(?:html?|css|m?js|svg)$/i.test(file)) continue
    const text = await readFile(file, 'utf8')
    const names = new Set(text.match(/(?<=["'`(=])[^"'`()<>=?#\n]{1,200}\.\w{1,8}(?=["'`)?#\s>])/g))
    for (const name of names) {
      const path = join(name.startsWith('/') ? folder : dirname(file), name.replaceAll('%20', ' '))
      const found = await fileIn(folder, path)
      if (found) files.add(found)
    }
  }
  return files
}
