import { readdir } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { readJson, saveText } from '../base/disk.ts'
import { packageFile } from '../base/paths.ts'
import { sightingSchema } from '../findings/schema.ts'
import { recordSchema } from '../record/schema.ts'
import { saveRecord, type SavedRoom } from '../record/store.ts'

/** A fault that was planted in a room, and how to tell that a finding is about it. */
const causeSchema = z.object({
  type: z.string(),
  /** The kinds that a right finding may have. */
  kinds: z.array(sightingSchema.shape.kind),
  /** `PATH:LINE`, a tool or a setting. Absent when the record does not show the place. */
  where: z.string().optional(),
  /** The sources in which it shows. */
  sources: z.array(z.string()),
  /** A finding about it uses at least one of these. */
  words: z.array(z.string()),
})
export type Cause = z.infer<typeof causeSchema>

export const PARTS = ['development', 'held-out'] as const

const labelledSchema = z.object({
  version: z.literal(1),
  name: z.string(),
  product: z.string(),
  /** `held-out` records were written after the signals were frozen. */
  part: z.enum(PARTS),
  labels: z.literal('model-labelled'),
  causes: z.array(causeSchema),
  record: recordSchema,
  /** The surface and what the room left, by their paths from the record's folder. */
  files: z.record(z.string(), z.string()),
})
export type Labelled = z.infer<typeof labelledSchema>

export const RECORDS: string = packageFile('bench/accuracy/records')

export async function loadLabelled(): Promise<Labelled[]> {
  const names = (await readdir(RECORDS)).toSorted()
  return Promise.all(names.map((name) => readJson(join(RECORDS, name), labelledSchema)))
}

/** Lays a record out in `dir` as a run would have, without its labels. */
export async function unpack({ record, files }: Labelled, dir: string): Promise<SavedRoom> {
  const room = { dir, record }
  await Promise.all([saveRecord(room), ...Object.entries(files).map(([path, text]) => saveText(join(dir, path), text))])
  return room
}
