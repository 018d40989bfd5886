import { randomUUID } from 'node:crypto'
import { runCommand } from '../base/process.ts'
import type { Confined } from './walls.ts'

const MOST_ROUNDS = 10

/** Outside Linux nothing ties a detached process to its enclosure, so it is found by a variable that it inherits. */
export function markForSweep(): Required<Pick<Confined, 'variables' | 'sweep'>> {
  const id = randomUUID()
  return { variables: { SANDBOX_ID: id }, sweep: () => sweep(`SANDBOX_ID=${id}`) }
}

async function sweep(mark: string): Promise<void> {
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const { stdout } = await runCommand(['/bin/ps', 'axeww', '-o', 'pid=', '-o', 'command='], { cwd: '/', env: {} })
    const marked = stdout.split('\n').filter((line) => line.includes(mark))
    if (marked.length === 0) return
    await runCommand(['/bin/kill', '-KILL', ...marked.map((line) => String(parseInt(line)))], { cwd: '/', env: {} })
  }
}
