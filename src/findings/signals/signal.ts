import { escapeRegExp } from '../../base/text.ts'
import type { Evidence, RoomRecord, Step } from '../../record/schema.ts'
import type { Sighting } from '../schema.ts'
import type { Surface } from '../surface.ts'
import type { Call } from './calls.ts'

export type Signal = Omit<Sighting, 'by' | 'verified'>

/** A room, read once for all the signals. */
export interface Reading {
  record: RoomRecord
  /** The record's folder. */
  dir: string
  surface: Surface
  /** The surface files that the room opened. */
  opened: string[]
  calls: Call[]
}

const LONGEST_QUOTE = 200

/** A kebab-case id from the words that name a cause. */
export function idOf(...words: string[]): string {
  return (
    words
      .join(' ')
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? []
  )
    .join('-')
    .slice(0, 80)
}

/** The part of a line around the first match, or else the first line that says anything. */
export function excerpt(text: string, pattern?: RegExp): string {
  const at = pattern ? text.search(pattern) : -1
  const from = at < 0 ? Math.max(0, text.search(/^(?!Exit code \d+$).*\S/m)) : at
  const start = Math.max(text.slice(0, from).lastIndexOf('\n') + 1, from - LONGEST_QUOTE / 2)
  const [line = ''] = text.slice(start, start + LONGEST_QUOTE).split('\n')
  return line.trim()
}

export function quote(source: string, text: string, pattern?: RegExp): Evidence[] {
  const words = excerpt(text, pattern)
  return words ? [{ source, quote: words }] : []
}

export function quoteCall({ n, target, tool }: Step): Evidence[] {
  return quote(`step:${n}`, target || tool)
}

export function quoteOutput({ n, output }: Step, pattern?: RegExp): Evidence[] {
  return quote(`step:${n}`, output, pattern)
}

/** Matches a flag or a name, and not a longer one that starts the same. */
export function wholeWord(word: string): RegExp {
  return new RegExp(`(?<![\\w-])${escapeRegExp(word)}(?![\\w-])`)
}
