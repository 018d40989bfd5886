// Which runs are going, and how to stop one. No process id is kept, so none can be signalled by mistake.
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { foldersIn, readJson } from '../base/disk.ts'
import { realPath } from '../base/paths.ts'
import { hold, tryHold, type Release } from '../files/lock.ts'
import { findingsSchema } from '../findings/published.ts'
import type { RoomResult } from '../findings/schema.ts'
import { headline } from '../report/words.ts'
import { loadResult } from './reuse.ts'

export interface RunStatus {
  id: string
  dir: string
  /** `unreported`: it ended and wrote no findings, as a shard does. */
  state: 'running' | 'finished' | 'cancelled' | 'interrupted' | 'unreported'
  /** The rooms that have ended. */
  rooms: number
  measured: number
  costUsd: number
  scripted: boolean
  headline?: string
}

const RUNNING = 'running.json'
const CANCEL = 'cancel'
const LOOK_EVERY_MS = 250

/** Marks a run as going until the result is called. A killed run leaves the mark behind, but not the lock. */
export async function markRunning(dir: string, cancel: () => unknown): Promise<Release> {
  mkdirSync(dir, { recursive: true })
  const release = await hold([realPath(dir)])
  const stopLooking = onCancelRequest(dir, cancel)
  writeFileSync(join(dir, RUNNING), JSON.stringify({ version: 1 }))
  return () => {
    stopLooking()
    rmSync(join(dir, RUNNING), { force: true })
    return release()
  }
}

/** Calls `cancel` once `requestCancel` names this folder. Returns the function that stops looking. */
export function onCancelRequest(dir: string, cancel: () => unknown): () => void {
  const request = join(dir, CANCEL)
  rmSync(request, { force: true })
  const timer = setInterval(() => {
    if (!existsSync(request)) return
    clearInterval(timer)
    cancel()
  }, LOOK_EVERY_MS).unref()
  return () => clearInterval(timer)
}

/** Leaves the mark that asks a run to stop, and afterwards shows that it was stopped. */
export function markCancelled(dir: string): void {
  writeFileSync(join(dir, CANCEL), '')
}

/** Asks the run that holds the lock on `dir` to stop, and waits until it has. */
export async function requestCancel(dir: string, signal: AbortSignal): Promise<void> {
  markCancelled(dir)
  const release = await hold([realPath(dir)], signal)
  await release()
}

/** Every run that is going, and the newest `most` of the others. Newest first. */
export async function listRuns(output: string, most: number): Promise<RunStatus[]> {
  const ids = await foldersIn(join(output, 'runs'))
  const runs: RunStatus[] = []
  let past = 0
  for (const id of ids.toSorted().toReversed()) {
    const dir = join(output, 'runs', id)
    const isGoing = await isRunning(dir)
    if (isGoing || past++ < most) runs.push({ id, dir, ...(await statusIn(dir, isGoing)) })
  }
  return runs
}

export async function isRunning(dir: string): Promise<boolean> {
  if (!existsSync(join(dir, RUNNING))) return false
  const release = await tryHold(realPath(dir))
  await release?.()
  return !release
}

async function statusIn(dir: string, isGoing: boolean): Promise<Omit<RunStatus, 'id' | 'dir'>> {
  // One damaged file must not hide the other runs.
  const report = await readJson(join(dir, 'findings.json'), findingsSchema).catch(() => undefined)
  const results = async (): Promise<RoomResult[]> =>
    (await Promise.all((await foldersIn(dir)).map((room) => loadResult(join(dir, room)).catch(() => [])))).flat()
  const rooms = report?.rooms ?? (await results())
  const ended = existsSync(join(dir, CANCEL)) ? 'cancelled' : report ? 'finished' : 'unreported'
  return {
    state: isGoing ? 'running' : existsSync(join(dir, RUNNING)) ? 'interrupted' : ended,
    rooms: rooms.length,
    measured: rooms.filter(({ status }) => status === 'measured').length,
    costUsd: report?.costUsd ?? rooms.reduce((sum, { costUsd }) => sum + costUsd, 0),
    scripted: report?.scripted ?? rooms.some(({ scripted }) => scripted),
    headline: report && headline(report),
  }
}
