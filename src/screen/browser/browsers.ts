import type { RunningBrowser } from './launch.ts'
import type { Setting } from '../screen.ts'

/** The run's browsers: one without windows and one with, each started when it is first needed. */
export class Browsers {
  readonly #started = new Map<boolean, Promise<RunningBrowser>>()

  get(headed: boolean, { config }: Setting): Promise<RunningBrowser> {
    const browser = this.#started.get(headed) ?? this.#start(headed, config.sandbox.backend !== 'none')
    this.#started.set(headed, browser)
    return browser
  }

  async close(): Promise<void> {
    const started = await Promise.allSettled(this.#started.values())
    this.#started.clear()
    await Promise.all(started.map((browser) => browser.status === 'fulfilled' && browser.value.close()))
  }

  async #start(headed: boolean, confined: boolean): Promise<RunningBrowser> {
    const { launchBrowser } = await import('./launch.ts')
    return launchBrowser({ headed, confined })
  }
}
