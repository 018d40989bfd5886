import { setMaxListeners } from 'node:events'
import { join } from 'node:path'
import { Budget } from '../agent/budget.ts'
import { Cleanup } from '../base/cleanup.ts'
import { QualityLoopError } from '../base/error.ts'
import type { Mask } from '../base/mask.ts'
import { allEnded } from '../base/promises.ts'
import { runId } from '../base/run-id.ts'
import type { Config } from '../config/resolve.ts'
import { restoreAll, takeNotices } from '../files/swap.ts'
import type { RoomResult } from '../findings/schema.ts'
import { isUnclear } from '../findings/statistics.ts'
import { checkSecrets, maskFor } from '../room/secrets.ts'
import { readSurface, type Surface } from '../surface/surface.ts'
import type { ScenarioFile } from '../scenario/load.ts'
import type { Scenario } from '../scenario/schema.ts'
import { buildUntilSettled } from './build.ts'
import type { Hashes } from './digest.ts'
import { leftOutNote } from './left-out.ts'
import type { Progress } from './lifecycle.ts'
import { bookExactly, bookRooms, bookRound, type Booking } from './plan.ts'
import { settleRoom } from './settle.ts'
import { markCancelled, markRunning } from './status.ts'
import { takeSurvey, type Survey } from './survey.ts'
import { Throttle } from './throttle.ts'
import { openVenue, type Venue } from './venue.ts'

export type RunEvent =
  | { type: 'booked'; label: string }
  | ({ type: 'progress'; label: string } & Progress)
  /** With no result, the room was withdrawn before it started. */
  | { type: 'done'; label: string; result?: RoomResult }

export interface RunOptions {
  /** Every scenario file of the project, selected or not. */
  files: ScenarioFile[]
  /** Shared by the runs of one watch. */
  budget?: Budget
  /** Let an earlier room with the same inputs stand in. */
  reuse?: boolean
  /** Exactly this many fresh rooms for each scenario named, or one at each of these seats. */
  rooms?: Record<string, number | string[]>
  /** `false` when no room will run. */
  build?: false
  onEvent?(event: RunEvent): void
}

/** One run. Scenarios join it one at a time, and share its budget, its concurrency and its view of the product. */
export class Run {
  readonly startedAt = new Date()
  readonly id = runId(this.startedAt)
  readonly config: Config
  readonly options: RunOptions
  readonly budget: Budget
  readonly throttle: Throttle
  readonly mask: Mask
  /** Things to tell the user that are no finding. */
  readonly notes: string[] = []
  /** The commands and MCP tools that its rooms were offered. */
  readonly tools = new Set<string>()
  /** The size of those MCP tools' definitions. */
  toolBytes = 0
  /** These reject when the product cannot be built or read. Every room then reports that. */
  readonly surface: Promise<Surface>
  readonly venue: Promise<Venue>
  readonly survey: Promise<Survey>
  readonly #cleanup = new Cleanup()
  readonly #stop = new AbortController()
  readonly #jobs = new Map<string, { stop: AbortController; rooms: Promise<RoomResult[]> }>()
  #built?: Hashes
  #scenariosGoing = 0
  #wasCutShort = false

  constructor(config: Config, options: RunOptions) {
    this.config = config
    this.options = options
    this.budget = options.budget ?? new Budget(config.budget)
    this.throttle = new Throttle(config.concurrency)
    this.mask = maskFor(config)
    setMaxListeners(0, this.#stop.signal)
    this.surface = this.#readProduct()
    this.venue = this.surface.then((surface) => openVenue(config, surface, this.dir, this.mask, this.#cleanup))
    // After the venue, so that hashing a large checkout does not hold up the first rooms.
    this.survey = this.venue
      .then(
        ({ site }) => site.surface,
        () => undefined,
      )
      .then((surface) => takeSurvey(config, { files: options.files, surface, built: this.#built }))
    this.survey.catch((error) => this.#stop.abort(error))
  }

  get dir(): string {
    return join(this.config.output, 'runs', this.id)
  }

  /** Starts a scenario's rooms, unless they have started. `measure` can give them some other way. */
  start(scenario: Scenario, measure = this.#measure.bind(this)): Promise<RoomResult[]> {
    const started = this.#jobs.get(scenario.name)
    if (started) return started.rooms
    const stop = new AbortController()
    const rooms = measure(scenario, AbortSignal.any([this.#stop.signal, stop.signal]))
    this.#jobs.set(scenario.name, { stop, rooms })
    this.#scenariosGoing++
    rooms.finally(() => this.#scenariosGoing--).catch(() => {})
    return rooms
  }

  /** Stops one scenario's rooms, or all. Resolves once they have put everything back. */
  async cancel(reason: string, scenario?: string): Promise<void> {
    const error = new QualityLoopError('cancelled', reason)
    if (scenario === undefined) {
      this.#wasCutShort ||= this.#scenariosGoing > 0
      this.#stop.abort(error)
      await Promise.allSettled(this.#allRooms())
    } else {
      const job = this.#jobs.get(scenario)
      job?.stop.abort(error)
      await job?.rooms.catch(() => {})
    }
  }

  /** Waits for every room, then takes down what they shared. */
  async close(): Promise<RoomResult[]> {
    const rooms = this.#allRooms()
    await Promise.allSettled([...rooms, this.survey])
    this.notes.push(...(await this.#cleanup.run()), ...(await takeNotices()))
    return (await Promise.all(rooms)).flat()
  }

  #allRooms(): Promise<RoomResult[]>[] {
    return [...this.#jobs.values()].map(({ rooms }) => rooms)
  }

  async #readProduct(): Promise<Surface> {
    const cancel = (): Promise<void> => this.cancel('The run was cancelled by `quality-loop status --cancel`.')
    this.#cleanup.add('mark the run as ended', await markRunning(this.dir, cancel))
    this.#cleanup.add('mark the run as cancelled', () => this.#wasCutShort && markCancelled(this.dir))
    this.notes.push(...(await restoreAll()))
    checkSecrets(this.config)
    if (this.config.product.build && this.options.build !== false) await this.#build()
    const surface = await readSurface(this.config, this.options.files)
    this.notes.push(...leftOutNote(surface))
    return surface
  }

  async #build(): Promise<void> {
    const { sources, failure, note } = await buildUntilSettled(this.config, this.#stop.signal)
    this.#built = sources
    if (failure) throw failure
    if (note) this.notes.push(note)
  }

  async #measure(scenario: Scenario, signal: AbortSignal): Promise<RoomResult[]> {
    const { config, options } = this
    const exactly = options.rooms?.[scenario.name]
    const reuse = !exactly && (options.reuse ?? config.reuse)
    const bookings = exactly ? bookExactly(config, scenario, exactly) : bookRooms(config, scenario)
    const settle = async (all: Booking[], optional = false): Promise<RoomResult[]> =>
      (await allEnded(all.map((booking) => settleRoom(this, booking, { signal, reuse, optional })))).flat()
    const rooms = await settle(bookings)
    if (exactly || config.repeat !== 'auto') return rooms
    for (let attempt = 3; isUnclear(rooms); attempt++) {
      const more = await settle(bookRound(config, scenario, attempt), true)
      rooms.push(...more)
      if (more.length === 0 || more.some(({ status }) => status !== 'measured')) break
    }
    return rooms
  }
}
