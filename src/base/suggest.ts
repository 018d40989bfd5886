import { closest, distance } from 'fastest-levenshtein'

/** The known name that `typed` is most likely a slip for, if any is near. */
export function nearest(typed: string, known: readonly string[]): string | undefined {
  if (known.length === 0) return undefined
  const lower = known.map((name) => name.toLowerCase())
  const best = closest(typed.toLowerCase(), lower)
  const near = distance(typed.toLowerCase(), best) <= Math.max(2, Math.floor(typed.length / 2))
  return near ? known[lower.indexOf(best)] : undefined
}

/** The sentences that follow "unknown NAME" in an error. */
export function suggestion(typed: string, known: readonly string[]): string {
  const guess = nearest(typed, known)
  const list = known.length > 0 ? `Known: ${known.join(', ')}.` : 'None is declared.'
  return guess ? `Did you mean "${guess}"? ${list}` : list
}
