import { open, readdir, rm, writeFile } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { z } from 'zod'
import { readJson, readText, saveJson, saveText } from '../base/disk.ts'
import { QualityLoopError, ifMissing, messageOf } from '../base/error.ts'
import { hold } from './lock.ts'
import { putBack, slotSchema } from './slot.ts'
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

export function listJournals(): Promise<string[]> {
  return filesEndingIn('.json')
}

export function readJournal(path: string): Promise<Journal | undefined> {
  return readJson(path, journalSchema).catch(ifMissing)
}

export async function writeJournal(path: string, journal: Journal): Promise<void> {
  await saveJson(path, journal, { durable: true })
  const folder = await open(dirname(path))
  await folder.sync().finally(() => folder.close())
}

/**
 * Undoes a swap whose lock the caller holds, and lists the paths. One that fails does not stop the rest, and keeps the
 * journal.
 */
export async function undoJournal(path: string): Promise<string[]> {
  const journal = await readJournal(path)
  if (!journal) return []
  const [kept, failures]: [string[], string[]] = [[], []]
  for (const slot of journal.slots.toReversed()) {
    try {
      for (const copy of await putBack(slot)) {
        kept.push(`${slot.asked} was changed while it was swapped. That version is kept at ${copy}.\n`)
      }
    } catch (error) {
      failures.push(`${slot.asked} (set aside in ${slot.aside}): ${messageOf(error)}`)
    }
  }
  if (kept.length > 0) {
    // The guardian has nobody to tell, so every such line waits in a file.
    await saveText(join(dirname(path), `${basename(path, '.json')}.notice`), kept.join(''))
    // A second place to name them, in a project that may be gone or read-only by now.
    await writeFile(join(journal.recordDir, 'kept.txt'), kept.join('')).catch(() => {})
  }
  if (failures.length > 0) {
    const next = `Mend the cause and run \`quality-loop restore\`. The journal is ${path}.`
    throw new QualityLoopError('restore-failed', ['Not put back:', ...failures, next].join('\n'))
  }
  await rm(path)
  return journal.slots.map(({ asked }) => asked)
}

/** Waits until the journal's owner has finished or died, and undoes whatever it left. */
export async function replayJournal(path: string, signal?: AbortSignal): Promise<void> {
  const release = await hold([journalLock(path)], signal)
  await undoJournal(path).finally(release)
}

/** Names each changed stand-in that was kept since the last call. */
export async function takeNotices(): Promise<string[]> {
  let text = ''
  for (const path of await filesEndingIn('.notice')) {
    text += (await readText(path).catch(ifMissing)) ?? ''
    await rm(path, { force: true })
  }
  return text.split('\n').filter(Boolean)
}

async function filesEndingIn(ending: string): Promise<string[]> {
  const folder = join(stateFolder(), 'journals')
  const names = (await readdir(folder).catch(ifMissing)) ?? []
  return names.filter((name) => name.endsWith(ending)).map((name) => join(folder, name))
}
