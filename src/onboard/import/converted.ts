import type { Draft } from '../draft.ts'

/** One case of another tool, as a scenario. */
export interface Converted {
  /** Where it came from, from the project root. */
  from: string
  /** Absent when nothing could stand for it. */
  draft?: Draft
  /** What was left behind or changed. */
  lost: string[]
}

/** For a case whose graders all became checks, or that has none. */
export const DEFAULT_MUST = 'The agent does all that the user asked for.'

/** Names the keys that hold something and were not read. */
export function unread(rest: object, within = ''): string[] {
  const holdsSomething = (value: unknown): boolean => value !== null && value !== '' && JSON.stringify(value) !== '[]'
  return Object.entries(rest).flatMap(([key, value]) =>
    holdsSomething(value) ? `${within}"${key}" has no counterpart` : [],
  )
}
