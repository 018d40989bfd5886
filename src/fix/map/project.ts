import { isUtf8 } from 'node:buffer'
import { createHash } from 'node:crypto'
import { lstatSync } from 'node:fs'
import { realpath } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { readJson, saveText } from '../../base/disk.ts'
import { isInside } from '../../base/paths.ts'
import { ignoredBelow } from '../../files/ignored.ts'
import { readSeen, walk } from '../../files/tree.ts'
import { outline, type Outline } from './outline.ts'
import { grammarOf } from './parser.ts'

export interface MappedFile {
  path: string
  /** Absent for anything but source in one of the five languages. */
  outline?: Outline
  /** Nothing for a link, a binary or huge file, or one that is likely to hold credentials. */
  read(): string | undefined
}

const cacheSchema = z.object({
  version: z.literal(1),
  outlines: z.record(
    z.string(),
    z.object({ skeleton: z.string(), signatures: z.string(), defines: z.array(z.string()), uses: z.string() }),
  ),
})

const LARGEST_BYTES = 500_000
const GENERATED = /\.min\.[cm]?js$/
const CREDENTIALS = /(?:^|\/)(?:\.env(?:\..*)?|\.npmrc|\.netrc|\.pypirc|id_(?:rsa|ecdsa|ed25519)|.*\.(?:pem|key))$/

/** Outlines every source file, parsing only those whose content the cache has not seen. */
export async function mapProject(folder: string, cacheDir: string, paths?: string[]): Promise<MappedFile[]> {
  const root = await realpath(folder)
  const cacheFile = join(cacheDir, 'outlines.json')
  // A cache that is missing, damaged or of another version is simply made again.
  const cached = (await readJson(cacheFile, cacheSchema).catch(() => undefined))?.outlines ?? {}
  const outlines: Record<string, Outline> = {}
  const files: MappedFile[] = []
  let parsed = false
  for (const path of (paths ?? (await listFiles(root))).toSorted()) {
    const file: MappedFile = { path, read: () => readSource(root, path) }
    files.push(file)
    const grammar = GENERATED.test(path) ? undefined : grammarOf(path)
    const text = grammar && file.read()
    if (!grammar || !text) continue
    const hash = createHash('sha256').update(grammar).update(text).digest('base64url')
    parsed ||= !cached[hash]
    file.outline = outlines[hash] ??= cached[hash] ?? (await outline(grammar, text))
  }
  if (parsed) await saveText(cacheFile, JSON.stringify({ version: 1, outlines }))
  return files
}

async function listFiles(root: string): Promise<string[]> {
  const isIgnored = ignoredBelow(root)
  const paths: string[] = []
  await walk(root, (entry) => {
    if (isIgnored(entry)) return false
    if (entry.stats?.isFile()) paths.push(entry.name)
    return true
  })
  return paths
}

function readSource(root: string, name: string): string | undefined {
  const path = join(root, name)
  if (CREDENTIALS.test(name) || !isInside(path, root)) return undefined
  try {
    const stats = lstatSync(path)
    const bytes = stats.isFile() && stats.size <= LARGEST_BYTES ? readSeen(path, stats) : undefined
    return bytes && isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined
  } catch {
    return undefined // Listed, but deleted since or never checked out.
  }
}
