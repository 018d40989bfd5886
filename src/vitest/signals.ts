import { setImmediate } from 'node:timers/promises'
import type { Vitest } from 'vitest/node'
import { INTERRUPTS, onInterrupt } from '../run/interrupt.ts'
import type { Host } from './host.ts'

/** Vitest answers a signal by exiting a millisecond later. This takes its place, and lets the rooms stop first. */
export function handleSignals(vitest: Vitest, host: Host): () => void {
  const release = onInterrupt(async ({ reason, exitCode }) => {
    await host.stop(reason)
    // A run that was holding its worker back goes on by now, and so can be cancelled.
    await setImmediate()
    await vitest.cancelCurrentRun('keyboard-input')
    // After the cancel, which sets its own.
    process.exitCode = exitCode
    await vitest.exit(true)
  })
  // Only now: Node forgets a signal that is waiting to be heard when its last listener goes.
  for (const signal of INTERRUPTS) {
    for (const listener of process.listeners(signal)) if (listener.name === 'onExit') process.off(signal, listener)
  }
  return release
}

/**
 * In a watch, Ctrl-C is a key, and Vitest cancels only the test that its worker has reached. This stops every room.
 * `onCancel` will not do: Vitest drops its listeners just after a run starts.
 */
export function handleCancel(vitest: Vitest, host: Host): () => void {
  const cancel = vitest.cancelCurrentRun.bind(vitest)
  vitest.cancelCurrentRun = async (reason) => {
    await Promise.all([host.stop('The run was interrupted.'), cancel(reason)])
  }
  return () => void (vitest.cancelCurrentRun = cancel)
}
