import { mkdir, writeFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { glob } from 'tinyglobby'

const NOT_THE_PROJECTS = ['node_modules', '.git', '.venv', 'venv', 'site-packages', '.quality-loop']

/** The project's own files that match, shallowest first. */
export async function findFiles(folder: string, patterns: string[]): Promise<string[]> {
  const ignore = NOT_THE_PROJECTS.map((name) => `**/${name}`)
  const found = await glob(patterns, { cwd: folder, dot: true, ignore, expandDirectories: false })
  return found.toSorted(
    (a, b) => a.split('/').length - b.split('/').length || a.localeCompare(b, 'en', { numeric: true }),
  )
}

/** Writes a file unless one is there, and says whether it did. */
export async function createFile(path: string, text: string): Promise<boolean> {
  await mkdir(dirname(path), { recursive: true })
  try {
    await writeFile(path, text, { flag: 'wx' })
    return true
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'EEXIST') return false
    throw error
  }
}
