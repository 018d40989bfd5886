import { randomUUID } from 'node:crypto'
import { resolve } from 'node:path'
import { BroadcastChannel } from 'node:worker_threads'
import { messageOf } from '../base/error.ts'
import { oneLine } from '../base/text.ts'
import type { Config } from '../config/resolve.ts'
import type { RoomResult } from '../findings/schema.ts'
import { plain } from '../report/plain.ts'
import { Run, type RunOptions } from '../run/run.ts'
import { loadScenarios, type ScenarioFile } from '../scenario/load.ts'
import type { Answer, Answers, Question, ScenarioOutcome, ScenarioTest } from './messages.ts'

/** Answers the runners, and owns the run that they ask for. It lives in Vitest's main thread. */
export class Host {
  readonly config: Config
  readonly channelName = `quality-loop-${randomUUID()}`
  /** Absent until the first scenario is launched, so that selecting nothing builds and writes nothing. */
  run?: Run
  /** What each scenario's test carries in its `meta`. */
  metaOf: (rooms: RoomResult[], run: Run) => unknown = (rooms) => ({ rooms })
  readonly #channel = new BroadcastChannel(this.channelName)
  #files = new Map<string, ScenarioFile>()
  #options?: Omit<RunOptions, 'files'>

  constructor(config: Config) {
    this.config = config
    this.#channel.unref()
    this.#channel.onmessage = (message) => {
      const { id, ask, path } = message.data as Question
      this.#answer(ask, path).then(
        (value) => this.#reply({ id, value }),
        (error: unknown) => this.#reply({ id, error: messageOf(error) }),
      )
    }
  }

  get files(): ScenarioFile[] {
    return [...this.#files.values()]
  }

  async load(): Promise<void> {
    this.#files = new Map((await loadScenarios(this.config)).map((file) => [file.path, file]))
  }

  fileAt(path: string): ScenarioFile | undefined {
    return this.#files.get(resolve(path))
  }

  describe(path: string): ScenarioTest | undefined {
    const file = this.fileAt(path)
    if (!file) return undefined
    if ('error' in file) return { name: file.name, tags: [], line: file.line }
    const { name, title, tags, line } = file.scenario
    return { name: title ? `${name}: ${title}` : name, tags, line }
  }

  /** Lets scenarios be launched, into a new run. */
  open(options: Omit<RunOptions, 'files'>): void {
    this.run = undefined
    this.#options = options
  }

  /** Starts a scenario's rooms, once. */
  launch(file: ScenarioFile): Promise<RoomResult[]> | undefined {
    if (!this.#options || 'error' in file) return undefined
    this.run ??= new Run(this.config, { ...this.#options, files: this.files })
    const rooms = this.run.start(file.scenario)
    rooms.catch(() => {}) // The failure is reported when the run closes.
    return rooms
  }

  /** Stops the run, and lets nothing more start. Resolves once the user's files are back. */
  async stop(reason: string): Promise<void> {
    this.#options = undefined
    await this.run?.cancel(reason)
  }

  async close(): Promise<void> {
    await this.stop('Vitest closed.')
    await this.run?.close().catch(() => {})
    this.#channel.close()
  }

  async #answer(ask: keyof Answers, path: string): Promise<Answers[keyof Answers]> {
    const file = this.fileAt(path)
    if (ask === 'describe' || !file) return this.describe(path)
    if (ask === 'outcome') return this.#outcome(file)
    if (ask === 'launch') void this.launch(file)
    else await this.run?.cancel('The run was interrupted.', file.name)
    return undefined
  }

  async #outcome(file: ScenarioFile): Promise<ScenarioOutcome> {
    if ('error' in file) return { problem: plain(file.error.message), notes: [], meta: undefined }
    const rooms = await this.launch(file)
    if (!rooms || !this.run) return { problem: 'The run was interrupted.', notes: [], meta: undefined }
    const reasons = new Set(
      rooms.flatMap(({ status, reason }) => (status === 'measured' ? [] : `${status}: ${reason}`)),
    )
    const found = new Map(rooms.flatMap(({ sightings }) => sightings).map((sighting) => [sighting.id, sighting]))
    const source = rooms.some(({ scripted }) => scripted) ? ' (scripted model)' : ''
    return {
      problem: plain([...reasons].join('\n')),
      notes: [...found.values()].map(
        ({ severity, verified, title }) =>
          `${severity}${verified ? '' : ', unverified'}: ${oneLine(plain(title), 200)}${source}`,
      ),
      meta: await this.metaOf(rooms, this.run),
    }
  }

  #reply(answer: Answer): void {
    try {
      this.#channel.postMessage(answer)
    } catch {
      // The channel closed with Vitest, and nobody waits for the answer.
    }
  }
}
