// Programs that start together also end each later step together, and queue for the cores every time. Started one to
// a core, the last is up just as soon, and seldom waits again.
import { availableParallelism } from 'node:os'
import pLimit from 'p-limit'

// One that is slower than this is waiting for something other than a core.
const LONGEST_TURN_MS = 400

const cores = pLimit(availableParallelism())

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
