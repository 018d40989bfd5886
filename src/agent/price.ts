import { calcPrice } from '@pydantic/genai-prices'
import type { AgentEvent } from './seam.ts'

/** What one model call used. `input` includes the tokens read from the cache and written to it. */
export interface Tokens {
  input: number
  output: number
  cacheRead?: number
  cacheWrite?: number
}

/** Tokens with no known price count at this rate, which turns a budget into a token cap. Cached ones count a tenth. */
const UNPRICED_USD_A_MILLION = 10

/** Adds up a session's cost, for agents that report only tokens. */
export class Meter {
  readonly #model: string
  readonly #providerId?: string
  #totalUsd = 0

  /** `providerId` is the price table's name for the provider. Without one, nothing is looked up. */
  constructor(model: string, providerId?: string) {
    this.#model = model
    this.#providerId = providerId
  }

  add(tokens: Tokens, responseId = ''): AgentEvent[] {
    const listed = this.#listedPrice(tokens)
    const counted = tokens.input - 0.9 * (tokens.cacheRead ?? 0) + tokens.output
    this.#totalUsd += listed ?? (counted * UNPRICED_USD_A_MILLION) / 1_000_000
    const scripted = responseId.includes('scripted')
    const cost: AgentEvent = { type: 'cost', totalUsd: this.#totalUsd, scripted }
    const text =
      `No price is known for ${this.#model}, so its cost is not what you pay: a million tokens count as ` +
      `$${UNPRICED_USD_A_MILLION}, which makes the budget a cap on tokens.`
    return listed === undefined ? [cost, { type: 'note', text }] : [cost]
  }

  #listedPrice({ input, output, cacheRead = 0, cacheWrite = 0 }: Tokens): number | undefined {
    if (!this.#providerId) return undefined
    const usage = {
      input_tokens: input,
      output_tokens: output,
      cache_read_tokens: cacheRead,
      cache_write_tokens: cacheWrite,
    }
    // A price of nothing would be no limit.
    return calcPrice(usage, this.#model, { providerId: this.#providerId })?.total_price || undefined
  }
}
