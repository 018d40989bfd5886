// Finding a quote in a text. report.html uses this too, so nothing here may need Node.
import { escapeRegExp } from '../base/text.ts'

// Enough to tell one place from another, and a bound on the pattern's size.
const MOST_WORDS = 200
const AROUND = 300

/** Where a quote stands in a text, however either is wrapped. */
export function findQuote(text: string, quote: string): [from: number, to: number] | undefined {
  const words = quote.trim().split(/\s+/, MOST_WORDS)
  const pattern = words.map((word) => escapeRegExp(word.slice(0, 1000))).join('\\s+')
  const match = pattern ? new RegExp(pattern).exec(text) : null
  return match ? [match.index, match.index + match[0].length] : undefined
}

/** The start and end of a long text, in about `most` characters, and the surroundings of each quote that it holds. */
export function excerpt(text: string, most: number, quotes: readonly string[]): string {
  if (text.length <= most) return text
  const quoted = quotes.map((quote) => findQuote(text, quote)).filter((span) => span !== undefined)
  const spans: [number, number][] = [
    [0, Math.ceil(most * 0.6)],
    ...quoted.map(([from, to]): [number, number] => [from - AROUND, to + AROUND]),
    [text.length - Math.floor(most * 0.4), text.length],
  ]
  let [kept, reached] = ['', 0]
  for (const [from, to] of spans.sort(([a], [b]) => a - b)) {
    if (from > reached) kept += `\n[… ${from - reached} characters cut; the whole is in the room's folder …]\n`
    kept += text.slice(Math.max(from, reached), Math.max(to, reached))
    reached = Math.max(to, reached)
  }
  return kept
}
