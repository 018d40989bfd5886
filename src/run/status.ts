import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'

/** Leaves `running.json` in a run's folder, and gives the function that removes it. A killed run leaves it behind. */
export async function markRunning(dir: string, startedAt: Date): Promise<() => void> {
  const file = join(dir, 'running.json')
  mkdirSync(dir, { recursive: true })
  writeFileSync(file, JSON.stringify({ version: 1, pid: process.pid, startedAt }))
  return () => rmSync(file, { force: true })
}

/** Whether the process that marked a run's folder still lives. */
export function isRunning(dir: string): boolean {
  try {
    const { pid } = JSON.parse(readFileSync(join(dir, 'running.json'), 'utf8')) as { pid: number }
    return process.kill(pid, 0)
  } catch (error) {
    // Another user's process.
    return (error as NodeJS.ErrnoException).code === 'EPERM'
  }
}
