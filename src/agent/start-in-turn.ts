// Agents that start together also end each turn together, and queue for the cores every time. Started one to a core,
// the last is up just as soon, and never waits again.
import { availableParallelism } from 'node:os'
import pLimit from 'p-limit'
import { launch, type Child, type Command, type LaunchOptions } from '../base/process.ts'

// One that is slower than this is waiting for something other than a core.
const LONGEST_TURN_MS = 400

const starting = pLimit(availableParallelism())

/** Launches an agent once a core is free, and hands it to `connect` before it can speak. Its first word frees the core. */
export function startInTurn<T>(command: Command, options: LaunchOptions, connect: (child: Child) => T): Promise<T> {
  return new Promise((resolve, reject) => {
    const takeTurn = (): Promise<unknown> => {
      const child = launch(command, options)
      resolve(connect(child))
      return new Promise((endTurn) => {
        child.stdout.once('data', endTurn)
        void child.exited.then(endTurn)
        setTimeout(endTurn, LONGEST_TURN_MS).unref()
      })
    }
    starting(takeTurn).catch(reject)
  })
}
