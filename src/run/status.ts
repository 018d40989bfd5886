import { mkdirSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

/** Leaves `running.json` in a run's folder, and gives the function that removes it. A killed run leaves it behind. */
export async function markRunning(dir: string, startedAt: Date): Promise<() => void> {
  const file = join(dir, 'running.json')
  mkdirSync(dir, { recursive: true })
  writeFileSync(file, JSON.stringify({ version: 1, pid: process.pid, startedAt }))
  return () => rmSync(file, { force: true })
}
