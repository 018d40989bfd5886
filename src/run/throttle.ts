import pLimit, { type LimitFunction } from 'p-limit'

// One burst of refusals is one piece of news.
const BURST_MS = 3000

/** How many rooms run at once: the configured number, fewer while the model's API asks for it. */
export class Throttle {
  readonly #most: number
  readonly #limit: LimitFunction
  #loweredAt = -Infinity
  #crowded = false

  constructor(most: number) {
    this.#most = most
    this.#limit = pLimit(most)
  }

  /** Whether a refused room could fare better with fewer beside it. */
  get canEase(): boolean {
    return this.#crowded
  }

  run<T>(room: () => Promise<T>): Promise<T> {
    return this.#limit(room)
  }

  lower(): void {
    this.#crowded ||= this.#limit.activeCount > 1
    if (performance.now() - this.#loweredAt < BURST_MS) return
    this.#loweredAt = performance.now()
    this.#limit.concurrency = Math.ceil(Math.min(this.#limit.concurrency, Math.max(1, this.#limit.activeCount)) / 2)
  }

  /** Called when a room has gone through. */
  raise(): void {
    if (this.#limit.concurrency < this.#most && performance.now() - this.#loweredAt > BURST_MS)
      this.#limit.concurrency++
  }
}
