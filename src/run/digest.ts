import { createHash } from 'node:crypto'
import { readFileSync, statSync } from 'node:fs'
import { setImmediate as breathe } from 'node:timers/promises'
import { quietly } from '../base/error.ts'

/** What editors, interpreters and running programs leave lying about. It is no part of a product. */
export const LITTER =
  /(?:~|\.(?:sw[a-p]|tmp|bak|log|pid|pyc|tsbuildinfo)|___jb_\w+___|(?:^|\/)(?:\.DS_Store|4913|\.#.*|#.*#))$/

// Larger files go by size and time, which costs a needless room at worst.
const LARGEST_READ = 4_000_000
const FILES_A_BREATH = 200

/** By path. */
export type Hashes = Map<string, string>

const known = new Map<string, { stamp: string; hash: string }>()

export function digest(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 24)
}

/** A hash of each file's content and mode, read again only when it has been touched. Rooms run meanwhile. */
export async function digestFiles(paths: Iterable<string>): Promise<Hashes> {
  const hashes: Hashes = new Map()
  for (const path of paths) {
    if (LITTER.test(path)) continue
    hashes.set(path, quietly(() => digestFile(path)) ?? 'unreadable')
    if (hashes.size % FILES_A_BREATH === 0) await breathe()
  }
  return hashes
}

export function changedBetween(before: Hashes, now: Hashes): string[] {
  return [...new Set([...before.keys(), ...now.keys()])].filter((path) => before.get(path) !== now.get(path))
}

function digestFile(path: string): string {
  const { size, mtimeMs, ctimeMs, mode } = statSync(path)
  const stamp = `${size} ${mtimeMs} ${ctimeMs}`
  const before = known.get(path)
  if (before?.stamp === stamp) return before.hash
  const content = size > LARGEST_READ ? `${size} ${mtimeMs}` : readFileSync(path)
  const hash = `${createHash('sha1').update(content).digest('base64')}${mode & 0o100}`
  known.set(path, { stamp, hash })
  return hash
}
