// History, local secrets and our own settings. They are looked for whenever a side opens, since the user goes on working.
import { readdirSync, statSync } from 'node:fs'
import { basename, join } from 'node:path'
import { quietly } from '../../base/error.ts'
import type { Config } from '../../config/resolve.ts'
import { CONFIG_NAME } from '../../surface/private.ts'

interface Listing {
  /** Changes when an entry is added, removed or renamed. */
  stamp?: string
  folders: string[]
  found: string[]
}

/** A file system's clock is coarse, so a folder that changed this lately could change again under the same stamp. */
const SETTLING_MS = 2000

const PASSED_OVER = new Set(['node_modules', '.git', 'site-packages', '.quality-loop'])

/** By top folder, then by folder. With these, a later search costs a `stat` for each folder, and nothing for a file. */
const searched = new Map<string, Map<string, Listing>>()

export function isPrivateFile(path: string): boolean {
  const name = basename(path)
  return /^\.(?:git|env.*|(?:npm|net|pypi)rc)$/.test(name) || CONFIG_NAME.test(name)
}

/** Those that lie anywhere in these folders now. */
export function privateFilesIn(tops: string[], { output }: Config): string[] {
  return tops.filter((top) => !top.includes('/node_modules')).flatMap((top) => search(top, output))
}

function search(top: string, output: string): string[] {
  const [before, now] = [searched.get(top), new Map<string, Listing>()]
  const queue = [top]
  for (const folder of queue) {
    if (folder === output) continue
    const listing = quietly(() => list(folder, before?.get(folder)))
    if (!listing) continue
    now.set(folder, listing)
    for (const name of listing.folders) if (!PASSED_OVER.has(name)) queue.push(join(folder, name))
  }
  searched.set(top, now)
  return [...now.values()].flatMap(({ found }) => found)
}

function list(folder: string, earlier: Listing | undefined): Listing {
  const { ino, ctimeMs } = statSync(folder)
  const stamp = `${ino} ${ctimeMs}`
  if (earlier?.stamp === stamp) return earlier
  const isSettled = Date.now() - ctimeMs > SETTLING_MS
  const entries = readdirSync(folder, { withFileTypes: true }).filter((entry) => !entry.isSymbolicLink())
  return {
    stamp: isSettled ? stamp : undefined,
    folders: entries.flatMap((entry) => (entry.isDirectory() ? entry.name : [])),
    found: entries.flatMap(({ name }) => (isPrivateFile(name) ? join(folder, name) : [])),
  }
}
