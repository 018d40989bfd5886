import { randomBytes } from 'node:crypto'
import { setTimeout } from 'node:timers/promises'
import { quietly } from './error.ts'
import { type Running, runningProcesses } from './process-table.ts'

const MOST_ROUNDS = 20
const PAUSE_MS = 25

/** Nothing ties a detached process to the command that started it, so it is found by a variable that it inherits. */
export class Sweep {
  /** The variable's name. Each has its own, so that a run inside another keeps both. */
  readonly mark: string
  readonly #platform: NodeJS.Platform
  readonly #known = new Map<number, string>()

  constructor(mark = `JOB_${randomBytes(8).toString('hex')}`, platform = process.platform) {
    this.mark = mark
    this.#platform = platform
  }

  get variables(): Record<string, string> {
    return { [this.mark]: '1' }
  }

  /** Those with the mark, and their descendants. Once found, a process stays known when its parent has gone. */
  async find(): Promise<number[]> {
    const all = await runningProcesses(this.#platform)
    const isOurs = ({ pid, started, variables }: Running): boolean =>
      variables.includes(`${this.mark}=1`) || this.#known.get(pid) === started
    const found = new Set(all.filter(isOurs))
    for (const { pid, started } of found) {
      this.#known.set(pid, started)
      for (const each of all) if (each.parent === pid) found.add(each)
    }
    return [...found].map(({ pid }) => pid)
  }

  /** SIGTERM, then SIGKILL after `graceMs`. */
  async end(graceMs = 0): Promise<void> {
    const deadline = Date.now() + graceMs
    let left = await this.find()
    const signal = (name: NodeJS.Signals): void => left.forEach((pid) => quietly(() => process.kill(pid, name)))
    if (graceMs > 0) signal('SIGTERM')
    for (let round = 0; left.length > 0 && round < MOST_ROUNDS; left = await this.find()) {
      if (Date.now() >= deadline) {
        signal('SIGKILL')
        round++
      }
      await setTimeout(PAUSE_MS)
    }
  }
}
