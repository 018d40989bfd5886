import { QualityLoopError, messageOf } from '../base/error.ts'
import type { Ran } from '../base/process.ts'
import { unlessAborted } from '../base/promises.ts'
import { hold } from '../files/lock.ts'
import type { Observation, PageEvent, Step, Withheld } from '../record/schema.ts'
import type { Browsers } from './browser/browsers.ts'
import { hostsWithheld } from './browser/refusals.ts'
import type { Crew } from './crew.ts'
import { evidenceNamed, needsDesktop, screenNamed, shellReachesPages, usesScreens } from './declared.ts'
import type { Dial } from '../sandbox/inward.ts'
import { Notebook } from './notebook.ts'
import { describeEvent, type Happening } from './page/events.ts'
import type { Screen, Setting } from './screen.ts'

// A page whose script never returns would otherwise hold its room for ever.
const PATIENCE_MS = 150_000

/** One room's screens and evidence commands. Whatever is seen through it is kept as `screen:N` or `evidence:N`. */
export class Stage {
  /** Fills `{{screen:NAME}}` and `{{cdp}}`. */
  readonly values: Record<string, string> = {}
  /** Loopback ports that the product's side must reach. */
  readonly ports: number[] = []
  /** Those that the agent's side must reach. */
  readonly roomPorts: number[] = []
  /** Why each screen failed that has not opened since. */
  readonly failedToOpen = new Map<string, string>()
  readonly recordDir: string
  readonly #setting: Setting
  readonly #browsers: Browsers
  readonly #notebook: Notebook
  #crew: Promise<Crew> | undefined
  #hasDesktop = false

  constructor(setting: Setting, browsers: Browsers) {
    this.#setting = setting
    this.#browsers = browsers
    this.recordDir = setting.recordDir
    this.#notebook = new Notebook(setting.recordDir, setting.mask)
  }

  async prepare(): Promise<this> {
    const { config, scenario, cleanup, signal } = this.#setting
    this.#hasDesktop = needsDesktop(config, scenario)
    // Not the resource's own name, which the room may hold already.
    if (this.#hasDesktop) cleanup.add('give the desktop back', await hold(['screen:desktop'], signal))
    if (!usesScreens(config, scenario)) return this
    const { origin } = await this.#gather()
    for (const name of Object.keys(config.screens)) this.values[`screen:${name}`] = origin.urlOf(name)
    this.values.cdp = origin.cdpUrl
    this.ports.push(origin.port)
    if (shellReachesPages(config)) this.roomPorts.push(origin.port)
    return this
  }

  /** Lets the room's tabs reach the servers that it starts. */
  async reachInto(dial: Dial): Promise<void> {
    const crew = await this.#crew
    if (crew) crew.origin.dial = dial
  }

  async open(name: string): Promise<void> {
    const declared = screenNamed(this.#setting.config, name)
    await this.#attempt(name, 'did not open', async () => {
      if (declared.window && !this.#hasDesktop) throw new Error('it is a window, and this scenario asks for none.')
      await (await this.#gather()).open(name, declared)
    }).catch((error: unknown) => {
      this.failedToOpen.set(name, messageOf(error))
      throw error
    })
    this.failedToOpen.delete(name)
  }

  async close(name: string): Promise<void> {
    await this.#using(name, 'did not close', (_, crew) => crew.close(name))
  }

  /** Notes how the room left each screen, so that a usual review needs no tool call. */
  async survey(): Promise<void> {
    const showing = [...((await this.#crew)?.up.keys() ?? [])]
    const touched = (await this.pageEvents()).map(({ screen }) => screen)
    for (const name of new Set([...showing, ...touched])) {
      if ('page' in screenNamed(this.#setting.config, name)) await this.events(name)
      if (!showing.includes(name)) continue
      await this.read(name).catch((error: unknown) =>
        this.#notebook.note('screen', { name, action: 'read', text: messageOf(error) }),
      )
    }
  }

  read(name: string, waitFor?: string): Promise<Observation> {
    return this.#using(name, 'could not be read', (screen, crew) => this.#look(name, 'read', screen, crew, waitFor))
  }

  /** Sends keys, and reads the screen afterwards. */
  keys(name: string, keys: string[], waitFor?: string): Promise<Observation> {
    return this.#using(name, 'could not take keys', async (screen, crew) => {
      await crew.catchUp()
      if ('page' in screenNamed(this.#setting.config, name)) {
        crew.origin.log.add({ screen: name, type: 'operator', target: "what follows is the operator's doing" })
      }
      await screen.keys(keys)
      return this.#look(name, `keys ${JSON.stringify(keys)}`, screen, crew, waitFor)
    })
  }

  picture(name: string): Promise<Observation> {
    return this.#using(name, 'could not be pictured', async (screen, { origin }) => {
      const text = origin.log.hider()(await screen.read())
      if (this.#setting.mask(text) !== text)
        throw new Error('it shows a secret, which a picture would keep. Read it instead.')
      return this.#notebook.notePicture({ name, action: 'picture', text }, await screen.picture())
    })
  }

  /** What has been done on a page, whether or not it is up. */
  async events(name: string): Promise<Observation> {
    screenNamed(this.#setting.config, name)
    const lines = (await this.pageEvents()).filter(({ screen }) => screen === name).map(describeEvent)
    return this.#notebook.note('screen', {
      name,
      action: 'events',
      text: lines.join('\n') || 'Nothing was done on it.',
    })
  }

  async evidence(name: string, args: string[] = []): Promise<Observation & { ran: Ran }> {
    const declared = evidenceNamed(this.#setting.config, name)
    const { runEvidence } = await import('./evidence.ts')
    const ran = await runEvidence(declared, args, this.#setting)
    const text = `${ran.output.trimEnd()}\n(The command ${ran.how}.)`.trimStart()
    const action = args.length > 0 ? JSON.stringify(args) : 'run'
    return { ...this.#notebook.note('evidence', { name, action, text, exit: ran.code }), ran }
  }

  /** Forgets the page events so far, so that only the room's are recorded. */
  async begin(): Promise<void> {
    const crew = await this.#crew
    await crew?.catchUp()
    crew?.origin.log.restart()
  }

  observations(): Observation[] {
    return [...this.#notebook.entries]
  }

  /** `wanted` picks events by what they were before being masked and cut. */
  async pageEvents(wanted?: (whole: Happening) => boolean): Promise<PageEvent[]> {
    const crew = await this.#crew
    await crew?.catchUp()
    return crew?.origin.log.list(this.#setting.mask, wanted) ?? []
  }

  /** The hosts that the room's tabs asked for and were refused. */
  async withheld(steps: Step[]): Promise<Withheld[]> {
    return hostsWithheld((await this.#crew)?.origin.blockedHosts ?? [], steps)
  }

  /** Why the room is not measured, if our browser failed it. */
  async trouble(steps: Step[]): Promise<string | undefined> {
    return (await this.#crew)?.trouble(steps)
  }

  #gather(): Promise<Crew> {
    return (this.#crew ??= import('./crew.ts').then(({ Crew }) => Crew.gather(this.#setting, this.#browsers)))
  }

  async #look(name: string, action: string, screen: Screen, crew: Crew, waitFor?: string): Promise<Observation> {
    const missed = waitFor !== undefined && !(await crew.waitFor(screen, waitFor))
    const shown = await screen.read()
    await crew.catchUp()
    const text = crew.origin.log.hider()(shown) + (missed ? '\n(The text that was waited for did not appear.)' : '')
    return this.#notebook.note('screen', { name, action, text })
  }

  async #using<T>(name: string, failed: string, use: (screen: Screen, crew: Crew) => Promise<T>): Promise<T> {
    screenNamed(this.#setting.config, name)
    const crew = await this.#crew
    return this.#attempt(name, failed, () => {
      const screen = crew?.up.get(name)
      if (!crew || !screen) throw new Error('it is not open.')
      return use(screen, crew)
    })
  }

  async #attempt<T>(name: string, failed: string, work: () => Promise<T>): Promise<T> {
    const { signal, mask } = this.#setting
    const patience = AbortSignal.timeout(PATIENCE_MS)
    try {
      signal.throwIfAborted()
      return await unlessAborted(work(), AbortSignal.any([signal, patience]))
    } catch (cause) {
      signal.throwIfAborted()
      const why = patience.aborted ? `it did not answer in ${PATIENCE_MS / 1000} s.` : messageOf(cause)
      throw new QualityLoopError('screen-failed', mask(`The screen "${name}" ${failed}: ${why}`), {
        cause,
      })
    }
  }
}
