import { constants } from 'node:os'

export const INTERRUPTS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const

/**
 * Calls `stop` on the first interrupt and ignores the rest, so that the user's files go back before the process
 * ends. The guardian process covers whatever cuts that short. Returns the function that stops listening.
 */
export function onInterrupt(stop: (interrupt: { reason: string; exitCode: number }) => unknown): () => void {
  let stopping = false
  const hear = (signal: (typeof INTERRUPTS)[number]): void => {
    if (!stopping) stop({ reason: `The run was interrupted by ${signal}.`, exitCode: 128 + constants.signals[signal] })
    stopping = true
  }
  // Writing to a closed terminal must not end the process either.
  const ignore = (): void => {}
  for (const signal of INTERRUPTS) process.on(signal, hear)
  for (const stream of [process.stdout, process.stderr]) stream.on('error', ignore)
  return () => {
    for (const signal of INTERRUPTS) process.off(signal, hear)
    for (const stream of [process.stdout, process.stderr]) stream.off('error', ignore)
  }
}
