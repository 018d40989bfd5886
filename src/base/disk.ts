import { mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { mkdir, readdir, readFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import writeFileAtomic from 'write-file-atomic'
import { z } from 'zod'
import { QualityLoopError, ifMissing, messageOf, quietly } from './error.ts'

const MOST_TEXT_BYTES = 8_000_000

/** A file that a person saved. */
export async function readText(path: string): Promise<string> {
  return decodeText(await readFile(path))
}

/** Empty for whatever is not a text file of a usual size. */
export function textOf(path: string): string {
  const stats = quietly(() => statSync(path))
  if (!stats?.isFile() || stats.size > MOST_TEXT_BYTES) return ''
  const text = quietly(() => readFileSync(path, 'utf8')) ?? ''
  return text.includes('\0') ? '' : text
}

/** UTF-8, or whatever the byte order mark says. */
export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes, 'utf-8')
}

/** Makes the folder, and leaves the old file or the new one, whatever kills the process. */
export async function saveText(path: string, text: string, { durable = false } = {}): Promise<void> {
  await mkdir(dirname(path), { recursive: true })
  await writeFileAtomic(path, text, { fsync: durable })
}

export async function saveJson(path: string, value: unknown, options?: { durable?: boolean }): Promise<void> {
  await saveText(path, `${JSON.stringify(value, null, 2)}\n`, options)
}

/** Throws the system's error for a missing file, and `corrupt-file` for one that does not fit the schema. */
export async function readJson<T>(path: string, schema: z.ZodType<T>): Promise<T> {
  return parseFile(path, await readText(path), JSON.parse, schema)
}

export function parseFile<T>(path: string, text: string, parse: (text: string) => unknown, schema: z.ZodType<T>): T {
  try {
    return schema.parse(parse(text))
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)
    throw new QualityLoopError('corrupt-file', `${path} cannot be read: ${cause}`, { cause: error })
  }
}

export function writeTree(dir: string, files: Map<string, { content: Buffer | string; executable?: boolean }>): void {
  const folders = new Set([dir, ...[...files.keys()].map((path) => dirname(join(dir, path)))])
  for (const folder of folders) mkdirSync(folder, { recursive: true })
  for (const [path, { content, executable }] of files) {
    writeFileSync(join(dir, path), content, { mode: executable ? 0o755 : 0o644 })
  }
}

export async function foldersIn(dir: string): Promise<string[]> {
  const entries = (await readdir(dir, { withFileTypes: true }).catch(ifMissing)) ?? []
  return entries.filter((entry) => entry.isDirectory()).map(({ name }) => name)
}
