import { randomUUID } from 'node:crypto'
import type { Cleanup } from '../base/cleanup.ts'
import { QualityLoopError, messageOf } from '../base/error.ts'
import { guard } from '../base/guard.ts'
import type { Mask } from '../base/mask.ts'
import type { FileChange } from '../record/schema.ts'
import { watchRoots } from './changes.ts'
import type { Fill } from './fixture.ts'
import * as journals from './journal.ts'
import { hold, tryHold } from './lock.ts'
import { prepare, putIn } from './slot.ts'
import { clash, planSwap, type Planned } from './swap-plan.ts'
import { stateFolder, swapTargets, type SwapTarget } from './swap-targets.ts'

export { takeNotices } from './journal.ts'

export interface SwapOptions {
  recordDir: string
  mask: Mask
  fill: Fill
  /** The folders that either side of the room can see. */
  visible: string[]
  signal: AbortSignal
  cleanup: Cleanup
}

export interface Swapped {
  /** Where the originals wait. No room may read them. */
  setAside: string[]
  /** What has happened to the stand-ins. Call it before the clean-up. */
  collect(): Promise<FileChange[]>
}

/** Puts fixtures in place of the user's real files, until `cleanup` runs or this process dies. */
export async function swapIn(swap: Record<string, string>, options: SwapOptions): Promise<Swapped> {
  const targets = swapTargets(swap)
  if (targets.length === 0) return { setAside: [], collect: async () => [] }
  const id = `${new Date().toISOString().slice(0, 10)}-${randomUUID().slice(0, 8)}`
  const path = journals.journalPath(id)
  const undoing = new AbortController()
  const dismissGuardian = guard({ journal: path })
  const holding = hold([journals.journalLock(path)])
  const swapping = holding.then(async () => {
    const signal = AbortSignal.any([options.signal, undoing.signal])
    return install(await claim(targets, id, { ...options, signal }), options)
  })
  let undone: Promise<void> | undefined
  const undo = async (): Promise<void> => {
    undoing.abort()
    await swapping.catch(() => {}) // Its failure is thrown below. Here it only has to have stopped moving files.
    await journals.undoJournal(path).finally(await holding)
    dismissGuardian()
  }
  options.cleanup.add('put back the swapped files', () => (undone ??= undo()))
  return swapping.catch(async (error: unknown) => {
    await (undone ??= undo())
    throw error
  })
}

/** Undoes the swaps of runs that died, and says what it did. Those of live runs are left alone. */
export async function restoreAll(): Promise<string[]> {
  const lines: string[] = []
  const failures: string[] = []
  for (const path of await journals.listJournals()) {
    const release = await tryHold(journals.journalLock(path))
    if (!release) continue
    try {
      for (const file of await journals.undoJournal(path)) {
        lines.push(`Put ${file} back as it was before an interrupted run.`)
      }
    } catch (error) {
      failures.push(messageOf(error))
    } finally {
      await release()
    }
  }
  lines.push(...(await journals.takeNotices()))
  if (failures.length > 0) throw new QualityLoopError('restore-failed', [...lines, ...failures].join('\n'))
  return lines
}

/** Writes the journal, once no other journal names the same files. That is what makes rooms and runs take turns. */
async function claim(targets: SwapTarget[], id: string, options: SwapOptions): Promise<Planned[]> {
  const { recordDir, visible, signal } = options
  for (;;) {
    const release = await hold([`journals:${stateFolder()}`], signal)
    let rival: string | undefined
    try {
      // Read first: a swap that ends after the plan is made may have shaped the plan.
      const paths = await journals.listJournals()
      const others = await Promise.all(paths.map(journals.readJournal))
      const plan = await planSwap(targets, id, visible)
      const slots = plan.map(({ slot }) => slot)
      rival = paths.find((_, n) => others[n]?.slots.some((theirs) => slots.some((ours) => clash(ours, theirs))))
      if (!rival) {
        await journals.writeJournal(journals.journalPath(id), { version: 1, recordDir, slots })
        return plan
      }
    } finally {
      await release()
    }
    await journals.replayJournal(rival, signal)
  }
}

async function install(plan: Planned[], { recordDir, mask, fill }: SwapOptions): Promise<Swapped> {
  for (const { slot, fixture } of plan) await prepare(slot, fixture, fill).catch(failedAt(slot.asked))
  for (const { slot } of plan) await putIn(slot).catch(failedAt(slot.asked))
  const watched = await Promise.all(
    plan.map(async ({ slot }) => ({
      keep: slot.keep,
      watch: await watchRoots([{ path: slot.path, label: slot.asked }], slot.aside),
    })),
  )
  return {
    setAside: plan.map(({ slot }) => slot.aside),
    async collect() {
      const changes: FileChange[] = []
      for (const { keep, watch } of watched) {
        for (const change of await watch.collect(recordDir, mask)) {
          const kept = change.change !== 'deleted' && `this version is kept in ${keep}`
          changes.push(kept ? { ...change, note: change.note ? `${change.note}; ${kept}` : kept } : change)
        }
      }
      return changes
    },
  }
}

function failedAt(path: string): (error: unknown) => never {
  return (cause) => {
    const message = `swap: ${path} could not be swapped (${messageOf(cause)}). Your files are as they were.`
    throw new QualityLoopError('swap-failed', message, { cause })
  }
}
