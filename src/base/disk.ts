import { mkdir, readFile } from 'node:fs/promises'
import { dirname } from 'node:path'
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js'
import writeFileAtomic from 'write-file-atomic'
import { z } from 'zod'
import { QualityLoopError, messageOf } from './error.ts'

/** A file that a person saved: UTF-8, or whatever its byte order mark says. */
export async function readText(path: string): Promise<string> {
  return legacyHookDecode(await readFile(path), 'utf-8')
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
  const text = await readText(path)
  try {
    return schema.parse(JSON.parse(text))
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)
    throw new QualityLoopError('corrupt-file', `${path} cannot be read: ${cause}`, { cause: error })
  }
}
