import { join, resolve } from 'node:path'
import { readJson, saveJson } from '../base/disk.ts'
import { recordSchema, type RoomRecord } from './schema.ts'

/** A record, and the folder that its relative paths start from. */
export interface SavedRoom {
  dir: string
  record: RoomRecord
}

export async function saveRecord({ dir, record }: SavedRoom): Promise<void> {
  await saveJson(join(dir, 'record.json'), record)
}

export async function loadRecord(dir: string): Promise<SavedRoom> {
  return { dir, record: await readJson(join(dir, 'record.json'), recordSchema) }
}

/** The surface as the room had it, laid out by each file's path in the project. */
export function surfaceDir({ dir, record }: SavedRoom): string {
  return resolve(dir, record.surface)
}
