import type { RunningBrowser } from './launch.ts'
import type { Setting } from '../screen.ts'

/** The run's browsers: one without windows and one with, each started when it is first needed. */
export class Browsers {
  readonly #started = new Map<boolean, Promise<RunningBrowser>>()
  readonly #running: RunningBrowser[] = []

  get(headed: boolean, { config }: Setting): Promise<RunningBrowser> {
    const browser = this.#started.get(headed) ?? this.#start(headed, config.sandbox.backend !== 'none')
    this.#started.set(headed, browser)
    return browser
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#started.values())
    await Promise.all(this.#running.splice(0).map((browser) => browser.close()))
  }

  async #start(headed: boolean, confined: boolean): Promise<RunningBrowser> {
    const { launchBrowser } = await import('./launch.ts')
    const browser = await launchBrowser({ headed, confined })
    this.#running.push(browser)
    // After a crash, later rooms get a new one.
    browser.playwright.on('disconnected', () => this.#started.delete(headed))
    return browser
  }
}
