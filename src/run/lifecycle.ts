import type { Account, Budget } from '../agent/budget.ts'
import type { Dialogue, DialogueOptions, Outcome } from '../agent/dialogue.ts'
import { Cleanup } from '../base/cleanup.ts'
import { onFreeCore } from '../base/cores.ts'
import { messageOf, QualityLoopError } from '../base/error.ts'
import { hold } from '../files/lock.ts'
import type { Leads } from '../operator/briefing.ts'
import { ReviewFailed, startReviewer } from '../operator/review.ts'
import { createOperator, type Operator } from '../operator/seat.ts'
import { saveRecord, surfaceDir, type SavedRoom } from '../record/store.ts'
import type { Stage } from '../screen/stage.ts'
import { attemptTask, recordAttempt } from './attempt.ts'
import { judge, notMeasured, type Judgement } from './judge.ts'
import type { Booking } from './plan.ts'
import { prepareRoom, type Visit } from './prepare.ts'
import { startTape } from './tape.ts'
import type { Venue } from './venue.ts'

export interface Progress {
  phase: 'preparing' | 'running' | 'reviewing'
  steps: number
  /** The latest step's tool and target. */
  doing: string
  costUsd: number
  /** Once it runs: what `{{screen:NAME}}` and `{{cdp}}` stand for. */
  screens?: Record<string, string>
}

export interface Setting {
  venue: Venue
  budget: Budget
  /** The record's folder. */
  dir: string
  known(): Promise<Leads['known']>
  signal: AbortSignal
  onProgress(progress: Progress): void
  onNote(text: string): void
  onRateLimit(): void
  /** No other room could sign in either. */
  onSignedOut(reason: string): void
}

export interface Visited {
  judgement: Judgement
  room?: SavedRoom
  costUsd: number
  /** How the room's agent or the operator failed, if one did. */
  failure?: Extract<Outcome, { kind: 'broken' }>
  /** The code of the error or the ending that cut it short, such as `budget`. */
  code?: string
}

/** Takes one room from nothing to its judgement, and undoes all that it set up. Given a record, it only judges that. */
export async function visitRoom(booking: Booking, setting: Setting, saved?: SavedRoom): Promise<Visited> {
  const room = new RoomLife(booking, setting, saved)
  const judgement = await room.live().catch((error: unknown) => room.broken(error))
  const failures = await room.cleanup.run()
  const whole =
    failures.length === 0 ? judgement : notMeasured([judgement.reason, ...failures].join(' ').trim(), room.saved)
  return { judgement: whole, room: room.saved, costUsd: room.progress.costUsd, failure: room.failure, code: room.code }
}

class RoomLife {
  readonly cleanup = new Cleanup()
  readonly progress: Progress = { phase: 'preparing', steps: 0, doing: '', costUsd: 0 }
  saved?: SavedRoom
  failure?: Visited['failure']
  code?: string
  readonly #booking: Booking
  readonly #setting: Setting
  #stage?: Stage
  #reviewer?: Promise<Dialogue>

  constructor(booking: Booking, setting: Setting, saved?: SavedRoom) {
    this.#booking = booking
    this.#setting = setting
    this.saved = saved
  }

  async live(): Promise<Judgement> {
    const { config, scenario } = this.#booking
    const { venue, budget, dir } = this.#setting
    const { cleanup } = this
    this.#setting.signal.throwIfAborted()
    if (!this.saved) cleanup.add('release its resources', await hold(scenario.resources, this.#setting.signal))
    const account = await budget.open({ reviewed: config.operator !== false, signal: this.#setting.signal })
    cleanup.add('close its account', account.close)
    const signal = AbortSignal.any([this.#setting.signal, account.signal])
    signal.throwIfAborted()
    this.#tell({})

    const folders = await venue.site.folders(cleanup)
    const meter = this.#meter(account, signal)
    const role = config.operator
    const operator = role ? createOperator({ ...meter, role, host: venue.host, scratch: folders.scratch }) : undefined
    const visit = { booking: this.#booking, venue, dir, folders, operator, cleanup, signal }
    const room = (this.saved ??= await this.#attempt(visit, { ...meter, onPausable: account.pauseWith }))

    account.beginReview()
    this.#tell({ phase: 'reviewing' })
    const refresh = (): SavedRoom => this.#withObservations(room)
    const reviewer = (): Promise<Dialogue> => this.#startReviewer(operator!)
    const known = await this.#setting.known()
    const judgement = await judge(room, { config, operator, known, reviewer, refresh, later: !this.#stage })
    if (refresh() !== room) await saveRecord((this.saved = refresh()))
    return judgement
  }

  broken(error: unknown): Judgement {
    if (error instanceof QualityLoopError) this.code = error.code
    if (!(error instanceof ReviewFailed)) return notMeasured(messageOf(error), this.saved)
    this.#note(error.outcome)
    return notMeasured(`${error.message} The record is kept: \`quality-loop review\` judges it again.`, this.saved)
  }

  async #attempt(visit: Visit, meter: Omit<DialogueOptions, 'timeoutMs'>): Promise<SavedRoom> {
    const tape = startTape(visit.dir, visit.venue.mask)
    const prepared = await prepareRoom(visit)
    this.#stage = prepared.stage
    this.#tell({ phase: 'running', screens: prepared.stage.values })
    let warming: Promise<void> | undefined
    const attempt = await attemptTask(visit, prepared, {
      ...meter,
      onRaw: (line) => {
        tape.onRaw(line)
        // The agent is up, and about to wait for the model.
        warming ??= onFreeCore(prepared.room.warmUp)
      },
      onStep: (step) => {
        tape.onStep(step)
        if (visit.operator && this.progress.steps === 0) this.#startReviewerSoon(visit.operator)
        this.#tell({ steps: Math.max(step.n, this.progress.steps), doing: `${step.tool} ${step.target}` })
      },
    })
    this.#note(attempt.outcome)
    return recordAttempt(visit, prepared, attempt)
  }

  // This hides its start-up behind the room's waits for the model. A failure shows at the review.
  #startReviewerSoon(operator: Operator): void {
    const withdraw = this.#setting.venue.inTurn(() => void this.#startReviewer(operator).catch(() => {}))
    this.cleanup.add('give up its turn', withdraw)
  }

  #startReviewer(operator: Operator): Promise<Dialogue> {
    if (this.#reviewer) return this.#reviewer
    const { dir, venue } = this.#setting
    const surface = this.saved ? surfaceDir(this.saved) : venue.surfaceDir
    const start = async (): Promise<Dialogue> =>
      startReviewer(operator, { record: dir, surface }, await this.#operatorTools())
    const reviewer = (this.#reviewer = start())
    this.cleanup.add('stop the operator', async () => (await reviewer.catch(() => undefined))?.close())
    return reviewer
  }

  async #operatorTools(): Promise<Parameters<typeof startReviewer>[2]> {
    const { config } = this.#booking
    if (!this.#stage || Object.keys({ ...config.screens, ...config.evidence }).length === 0) return undefined
    const tools = await (await import('../operator/tools.ts')).serveOperatorTools(this.#stage, config)
    this.cleanup.add("stop the operator's tools", () => tools.close())
    return { stage: tools }
  }

  #withObservations(room: SavedRoom): SavedRoom {
    const saved = room.record.observations
    const since = (this.#stage?.observations() ?? []).slice(saved.length).map((seen) => ({ ...seen, live: true }))
    return since.length > 0 ? { ...room, record: { ...room.record, observations: [...saved, ...since] } } : room
  }

  #meter(account: Account, signal: AbortSignal): Omit<DialogueOptions, 'timeoutMs'> {
    return {
      signal,
      onSpend: (usd) => {
        account.spend(usd)
        this.#tell({ costUsd: account.spentUsd })
      },
      onNote: this.#setting.onNote,
      onRetry: (status) => (status === 429 || status === 529) && this.#setting.onRateLimit(),
    }
  }

  #note(outcome: Outcome): void {
    if (outcome.kind === 'budget') this.code = outcome.kind
    if (outcome.kind !== 'broken') return
    this.failure = outcome
    if (outcome.cause === 'sign-in') this.#setting.onSignedOut(outcome.reason)
    if (outcome.cause === 'rate-limit') this.#setting.onRateLimit()
  }

  #tell(change: Partial<Progress>): void {
    this.#setting.onProgress(Object.assign(this.progress, change))
  }
}
