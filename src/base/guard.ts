import { spawn } from 'node:child_process'
import type { Socket } from 'node:net'
import { packageFile } from './paths.ts'

/** Something that must not outlast this process, however it dies. */
export type Charge = { group: number } | { folder: string } | { journal: string }

/** One line on the guardian's stdin. A message with no charge releases the id. */
export interface GuardMessage {
  id: number
  charge?: Charge
}

let guardian: Socket | undefined
let lastId = 0

/** Hands a charge to the guardian process, and returns the function that takes it back. */
export function guard(charge: Charge): () => void {
  const id = ++lastId
  tell({ id, charge })
  return () => tell({ id })
}

function tell(message: GuardMessage): void {
  guardian ??= startGuardian()
  guardian.write(`${JSON.stringify(message)}\n`)
}

// Its own session keeps it clear of the terminal's signals. It acts when its stdin closes.
function startGuardian(): Socket {
  const child = spawn(process.execPath, [packageFile('dist/guardian.js')], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
    env: {},
  })
  child.unref()
  return (child.stdin as Socket).unref().on('error', () => (guardian = undefined))
}
