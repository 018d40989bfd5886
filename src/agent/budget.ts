import { unlessAborted } from '../base/promises.ts'
import { QualityLoopError } from '../base/error.ts'
import { dollars } from '../base/text.ts'

/** The reason on a signal that the budget aborted. */
export class OverBudget extends QualityLoopError {
  constructor(limitUsd: number) {
    super('budget', `Stopped by the budget of ${dollars(limitUsd)}. Raise \`budget\`, or run fewer scenarios.`)
  }
}

/** One piece of work's share of the budget: a room, and then its review. */
export interface Account {
  /** Aborts when what is left would not pay for its review. */
  readonly signal: AbortSignal
  readonly spentUsd: number
  spend(usd: number): void
  /** Gives the budget a way to make the room wait while others finish. */
  pauseWith(pause: (paused: boolean) => void): void
  /** The room is done, and what was held back may now be spent. */
  beginReview(): void
  close(): void
}

interface Entry {
  stop: AbortController
  reviewed: boolean
  spent: number
  calls: number
  lastCall: number
  dearestCall: number
  /** What the room had cost when its review began. */
  roomCost?: number
  pause?: (paused: boolean) => void
  paused?: boolean
}

// Before any review has been paid for, one is taken to cost this many of its room's dearest calls.
const CALLS_A_REVIEW = 2
const LEADERS_SHARE = 0.5
// What letting a room in is taken to commit, until one call has been priced. The default budget then admits 16.
const UNPRICED_ROOM_USD = 0.3

/**
 * Shares a finite sum among parallel rooms. After every model call it sets aside, for each room in order of
 * progress, the rest of the room and its review, and pauses the rooms that this leaves nothing for.
 * They go on when the others have finished, or stop if the money is gone.
 * Nobody knows how long a room will be, so stopping one early could waste what it cost, and pausing it cannot.
 */
export class Budget {
  readonly limitUsd: number
  #spent = 0
  readonly #open = new Set<Entry>()
  readonly #rooms = new Mean()
  readonly #reviews = new Mean()
  #dearestCall = 0
  #isPriced = false
  #ranOut = false
  #waiting: (() => void)[] = []

  constructor(limitUsd: number) {
    this.limitUsd = limitUsd
  }

  get spentUsd(): number {
    return this.#spent
  }

  /** Too little is left for another room. */
  get isSpent(): boolean {
    return this.#ranOut || this.#spent >= this.limitUsd
  }

  /** Waits while open accounts hold what this one would need. Throws `OverBudget` when the money is not there. */
  async open({ reviewed, signal }: { reviewed: boolean; signal?: AbortSignal }): Promise<Account> {
    const entry: Entry = { stop: new AbortController(), reviewed, spent: 0, calls: 0, lastCall: 0, dearestCall: 0 }
    while (!this.#admits(entry)) {
      if (this.#open.size === 0) throw this.#refusal()
      const woken = new Promise<void>((resolve) => this.#waiting.push(resolve))
      await (signal ? unlessAborted(woken, signal) : woken)
    }
    this.#open.add(entry)
    return {
      signal: entry.stop.signal,
      get spentUsd() {
        return entry.spent
      },
      spend: (usd) => this.#spend(entry, usd),
      pauseWith: (pause) => void (entry.pause = pause),
      beginReview: () => this.#rooms.add((entry.roomCost = entry.spent)),
      close: () => this.#close(entry),
    }
  }

  #refusal(): OverBudget {
    this.#ranOut = true
    return new OverBudget(this.limitUsd)
  }

  #admits(entry: Entry): boolean {
    const all = [...this.#open, entry]
    const isGuess = !this.#isPriced && all.length > 1
    const held = all.reduce((sum, other) => sum + (isGuess ? UNPRICED_ROOM_USD : this.#need(other)), 0)
    // First calls cannot be taken back, so too many of them must not eat the leader's share.
    const share = all.length > 1 && this.#rooms.value === undefined ? 1 - LEADERS_SHARE : 1
    return this.#spent < this.limitUsd && this.#spent + held <= this.limitUsd * share
  }

  #spend(entry: Entry, usd: number): void {
    this.#spent += usd
    entry.spent += usd
    if (!this.#isPriced) this.#wake()
    this.#isPriced = true
    if (usd <= 0) return
    entry.calls += 1
    entry.lastCall = usd
    if (entry.roomCost === undefined) entry.dearestCall = Math.max(entry.dearestCall, usd)
    this.#dearestCall = Math.max(this.#dearestCall, entry.dearestCall)
    // A turn later, so that an agent whose last call this was is seen to have finished.
    setImmediate(() => this.#ration())
  }

  #ration(): void {
    const running = [...this.#open].filter((entry) => !entry.stop.signal.aborted)
    const [leader, ...rest] = running.toSorted((a, b) => progress(b) - progress(a))
    if (!leader) return
    let left = this.limitUsd - this.#spent
    const isOut = (entry: Entry): boolean => left <= (entry.roomCost === undefined ? this.#review(entry) : 0)
    const stopped = running.filter(isOut)
    for (const entry of stopped) entry.stop.abort(this.#refusal())
    if (stopped.includes(leader)) return
    setPaused(leader, false)
    // Nobody knows how far the leader has to go, so it keeps a generous share. Waiting costs the others nothing.
    const whole = this.#rooms.value === undefined ? this.limitUsd * LEADERS_SHARE : 2 * this.#rooms.value
    left -= this.#need(leader) + (leader.roomCost === undefined ? Math.max(whole - leader.spent, leader.spent) : 0)
    for (const entry of rest) {
      // One that has made no call may hold a lock that the leader needs, and a review is already paid for.
      const goesOn = this.#need(entry) <= left || entry.calls === 0 || entry.roomCost !== undefined
      if (goesOn) left -= this.#need(entry)
      setPaused(entry, !goesOn)
    }
  }

  #need(entry: Entry): number {
    if (entry.stop.signal.aborted) return 0
    if (entry.roomCost !== undefined) return Math.max(0, this.#review(entry) - (entry.spent - entry.roomCost))
    const nextCall = entry.lastCall || this.#dearestCall
    return Math.max(nextCall, (this.#rooms.value ?? 0) - entry.spent) + this.#review(entry)
  }

  #review({ reviewed, dearestCall }: Entry): number {
    return reviewed ? (this.#reviews.value ?? CALLS_A_REVIEW * (dearestCall || this.#dearestCall)) : 0
  }

  #close(entry: Entry): void {
    if (!this.#open.delete(entry)) return
    if (entry.roomCost !== undefined && entry.spent > entry.roomCost) this.#reviews.add(entry.spent - entry.roomCost)
    this.#ration()
    this.#wake()
  }

  #wake(): void {
    for (const wake of this.#waiting.splice(0)) wake()
  }
}

function setPaused(entry: Entry, paused: boolean): void {
  if (paused !== (entry.paused ?? false)) entry.pause?.(paused)
  entry.paused = paused
}

function progress({ roomCost, calls }: Entry): number {
  return roomCost === undefined ? calls : Number.MAX_SAFE_INTEGER
}

class Mean {
  #sum = 0
  #count = 0

  get value(): number | undefined {
    return this.#count > 0 ? this.#sum / this.#count : undefined
  }

  add(amount: number): void {
    this.#sum += amount
    this.#count += 1
  }
}
