// Programs that start together also end each later step together, and queue for the cores every time. Started a few
// at a time, the last is up just as soon, and seldom waits again.
import { availableParallelism } from 'node:os'
import pLimit from 'p-limit'

// One that is slower than this is waiting for something other than a core.
const LONGEST_TURN_MS = 400

/** With one to a core, it would lie idle whenever that program waits. */
export const STARTS_AT_ONCE: number = 2 * availableParallelism()

const cores = pLimit(STARTS_AT_ONCE)

/** Waits for a core, and keeps it while `start` gets a program going. */
export function onFreeCore<T>(start: () => Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const takeTurn = (endTurn: () => void): void => {
      setTimeout(endTurn, LONGEST_TURN_MS).unref()
      void Promise.resolve().then(start).then(resolve, reject).then(endTurn)
    }
    void cores(() => new Promise<void>(takeTurn))
  })
}
