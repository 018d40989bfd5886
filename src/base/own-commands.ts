// When the user's own commands ran. They run outside the sandbox, so a file written meanwhile may be their work.
import { statSync } from 'node:fs'
import { quietly } from './error.ts'
import { ancestors } from './paths.ts'

// File times come from a clock that lags by up to a tick of the kernel.
const LAG_MS = 20

const spans: { from: number; to: number }[] = []

export async function asOwnCommand<T>(run: () => Promise<T>): Promise<T> {
  const span = { from: Date.now() - LAG_MS, to: Infinity }
  spans.push(span)
  return run().finally(() => (span.to = Date.now() + 1))
}

/** For a file that is gone, its folder tells when. */
export function changedDuringOwnCommand(path: string): boolean {
  const [at = 0] = ancestors(path).flatMap((each) => quietly(() => statSync(each).ctimeMs) ?? [])
  return spans.some(({ from, to }) => from <= at && at <= to)
}
