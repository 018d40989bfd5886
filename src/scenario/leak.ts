import { FORBIDDEN } from './always.ts'
import { fillText } from './fill.ts'
import { ScenarioError, type Passage } from './problem.ts'

/** From this many words on, a criterion is not met by chance inside a longer sentence. */
const TELLING_WORDS = 4

// These scripts put no space between words, so each character is compared, and two count as a word.
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/gu
const LIST_MARKER = /^[\s>]*(?:[-*+]|\d+[.)])\s+(?:\[[ xX]\]\s+)?/

/** Refuses a scenario that would hand the room its own scoring key, in any of its variants. */
export function refuseLeaks(
  said: { what: string; passage: Passage }[],
  criteria: (Passage & { what: string })[],
  variants: Record<string, string>[],
): void {
  for (const values of variants.length > 0 ? variants : [{}]) {
    const filled = criteria.map((criterion) => ({ ...criterion, text: fillText(criterion.text, values) }))
    for (const { what, passage } of said) {
      const repeat = findRepeat(fillText(passage.text, values), filled)
      if (!repeat) continue
      const { criterion } = repeat
      const line = passage.line + repeat.line - 1
      const where = `line ${criterion.line}${criterion.file === passage.file ? '' : ` of ${criterion.file}`}`
      throw new ScenarioError(
        { file: passage.file, line },
        `${what} repeats ${criterion.what} on ${where}.\n` +
          `The room would be handed its own scoring key. Reword or remove line ${line}.`,
        'scenario-leak',
      )
    }
  }
}

/**
 * The first criterion that `text` repeats, whatever the case, wrapping, emphasis or punctuation, and the line of
 * `text` (from 1) where it does. A nested item counts by itself. One of two or three words counts only as a whole sentence.
 */
export function findRepeat<T extends { text: string }>(
  text: string,
  criteria: readonly T[],
): { criterion: T; line: number } | undefined {
  const lines = text.split('\n')
  const plainLines = lines.map(plain)
  const whole = `${plainLines.join('')} `
  const lineOf = (part: string): number => {
    const words = wordsIn(part)
    const key = plain(part)
    let offset = words > 1 ? whole.indexOf(`${key} `) : -1
    if (offset < 0) return -1
    if (words >= TELLING_WORDS) return plainLines.findIndex((line) => (offset -= line.length) < 0)
    return lines.findIndex((line) => line.split(/[.!?:;]\s|[。！？]/).some((sentence) => plain(sentence) === key))
  }
  for (const criterion of criteria) {
    const own = criterion.text.replace(FORBIDDEN, '')
    const index = [...new Set([own, ...own.split('\n')])].map(lineOf).find((found) => found >= 0)
    if (index !== undefined) return { criterion, line: index + 1 }
  }
  return undefined
}

/** The words alone, each after a space. */
function plain(text: string): string {
  const bare = text
    .split('\n')
    .map((line) => line.replace(LIST_MARKER, ''))
    .join(' ')
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[*`\p{Cf}]/gu, '')
    .replace(UNSPACED, ' $& ')
  return (bare.match(/[\p{L}\p{M}\p{N}]+/gu) ?? []).map((word) => ` ${word}`).join('')
}

/** A path or a file name is one word. */
function wordsIn(text: string): number {
  const spaced = text.replace(LIST_MARKER, '').replace(UNSPACED, ' ').split(/\s+/)
  return spaced.filter((word) => /[\p{L}\p{N}]/u.test(word)).length + (text.match(UNSPACED)?.length ?? 0) / 2
}
