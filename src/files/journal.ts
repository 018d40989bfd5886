import { open, readdir, rm } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { z } from 'zod'
import { readJson, saveJson, saveText } from '../base/disk.ts'
import { QualityLoopError, ifMissing, messageOf } from '../base/error.ts'
import { hold } from './lock.ts'
import { putBack, slotSchema, type Outcome } from './slot.ts'
import { stateFolder } from './swap-targets.ts'

const journalSchema = z.object({
  version: z.literal(1),
  /** The room's record, which is told of any version that was kept. */
  recordDir: z.string(),
  slots: z.array(slotSchema),
})
/** Written before a swap changes anything, and removed once all of it is undone. Its owner holds its lock. */
export type Journal = z.infer<typeof journalSchema>

export function journalPath(id: string): string {
  return join(stateFolder(), 'journals', `${id}.json`)
}

export function journalLock(path: string): string {
  return `journal:${basename(path)}`
}

export async function listJournals(): Promise<string[]> {
  const folder = dirname(journalPath('any'))
  const names = (await readdir(folder).catch(ifMissing)) ?? []
  return names.filter((name) => name.endsWith('.json')).map((name) => join(folder, name))
}

export function readJournal(path: string): Promise<Journal | undefined> {
  return readJson(path, journalSchema).catch(ifMissing)
}

export async function writeJournal(path: string, journal: Journal): Promise<void> {
  await saveJson(path, journal, { durable: true })
  const folder = await open(dirname(path))
  await folder.sync().finally(() => folder.close())
}

/** Undoes a swap whose lock the caller holds. One file that fails does not stop the rest, and keeps the journal. */
export async function undoJournal(path: string): Promise<Outcome[]> {
  const journal = await readJournal(path)
  if (!journal) return []
  const outcomes: Outcome[] = []
  const failures: string[] = []
  for (const slot of journal.slots.toReversed()) {
    await putBack(slot).then(
      (outcome) => outcomes.push(outcome),
      (error: unknown) => failures.push(`${slot.path} (set aside in ${slot.aside}): ${messageOf(error)}`),
    )
  }
  const kept = keptLines(outcomes)
  // The record is only a second place to name them: a full disk must not fail the restore.
  if (kept.length > 0) await saveText(join(journal.recordDir, 'kept.txt'), `${kept.join('\n')}\n`).catch(() => {})
  if (failures.length > 0) {
    const next = `Mend the cause and run \`quality-loop restore\`. The journal is ${path}.`
    throw new QualityLoopError('restore-failed', ['Not put back:', ...failures, ...kept, next].join('\n'))
  }
  await rm(path)
  return outcomes
}

/** Waits until the journal's owner has finished or died, and undoes whatever it left. */
export async function replayJournal(path: string, signal?: AbortSignal): Promise<void> {
  const release = await hold([journalLock(path)], signal)
  try {
    const kept = keptLines(await undoJournal(path))
    // Nobody may be watching now, so the next start says it.
    if (kept.length > 0) await saveText(noticePath(path), kept.join('\n'))
  } finally {
    await release()
  }
}

export function noticePath(journal: string): string {
  return join(dirname(dirname(journal)), 'notices', `${basename(journal, '.json')}.txt`)
}

export function keptLines(outcomes: Outcome[]): string[] {
  return outcomes.flatMap(({ path, kept }) =>
    kept.map((copy) => `${path} was changed while it was swapped. That version is kept at ${copy}.`),
  )
}
