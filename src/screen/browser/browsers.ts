import { messageOf } from '../../base/error.ts'
import type { SandboxChoice } from '../../sandbox/choose.ts'
import type { RunningBrowser } from './launch.ts'
import type { Setting } from '../screen.ts'

/** The run's browsers: one without windows and one with, each started when it is first needed. */
export class Browsers {
  readonly #started = new Map<boolean, Promise<RunningBrowser>>()
  readonly #running: RunningBrowser[] = []

  get(headed: boolean, { site }: Setting): Promise<RunningBrowser> {
    const browser = this.#started.get(headed) ?? this.#start(headed, site.choice)
    this.#started.set(headed, browser)
    return browser
  }

  async close(): Promise<void> {
    await Promise.allSettled(this.#started.values())
    await Promise.all(this.#running.splice(0).map((browser) => browser.close()))
  }

  async #start(headed: boolean, { sandbox, missing }: SandboxChoice): Promise<RunningBrowser> {
    const { launchBrowser } = await import('./launch.ts')
    const confined = sandbox.backend !== 'none' || missing !== undefined
    const browser = await launchBrowser({ headed, confined }).catch((error: unknown) => {
      // Where our sandbox cannot work, as in most containers, nor can the browser's. The report says that there is none.
      if (missing && /sandbox|namespace/i.test(messageOf(error))) return launchBrowser({ headed, confined: false })
      throw error
    })
    this.#running.push(browser)
    // After a crash, later rooms get a new one.
    browser.playwright.on('disconnected', () => this.#started.delete(headed))
    return browser
  }
}
