import picocolors from 'picocolors'
import wrapAnsi from 'wrap-ansi'
import { clip, oneLine } from '../base/text.ts'
import type { Findings } from '../findings/published.ts'
import type { Cause } from '../findings/select.ts'
import { plain } from './plain.ts'
import * as say from './words.ts'

export interface TerminalOptions {
  color: boolean
  width: number
}

export const LABEL_WIDTH = 13
const MOST_ROWS = 8
const MOST_PROBLEMS = 20
const PAINT = { critical: 'magenta', high: 'red', medium: 'yellow', low: 'cyan' } as const

/** Lays text out in two columns. Whatever an agent wrote goes through `plain` first. */
export class Page {
  readonly colors: ReturnType<typeof picocolors.createColors>
  readonly #width: number

  constructor({ color, width }: TerminalOptions) {
    this.colors = picocolors.createColors(color)
    this.#width = Math.max(40, width)
  }

  title(text: string, scripted: boolean): (string | false)[] {
    return [this.#wrap(this.colors.bold(text)), scripted && this.#wrap(this.colors.yellow(say.SCRIPTED_NOTICE))]
  }

  #wrap(text: string, indent = 0): string {
    return wrapAnsi(text, this.#width - indent).replaceAll('\n', `\n${' '.repeat(indent)}`)
  }

  row(label: string, text: string, paint = this.colors.dim): string {
    return paint(label.padEnd(LABEL_WIDTH)) + this.#wrap(text, LABEL_WIDTH)
  }

  cause(cause: Cause): string {
    const [{ id, severity, kind, title, where, status, verified, dismissed, secondOpinion }] = cause
    const { bold, dim, green } = this.colors
    const name = oneLine(plain(title), 300)
    const scenarios = say.someOf([...new Set(cause.map(({ scenario }) => scenario))], 3)
    const facts = (...parts: (string | false)[]): string => oneLine(plain(parts.filter(Boolean).join(' · ')), 600)
    if (status === 'not-seen' || status === 'gone' || status === 'dismissed') {
      const why = status === 'not-seen' ? say.seenLine(cause[0]) : (dismissed ?? false)
      const paint = status === 'gone' ? green : dim
      return this.row(say.statusName(status), `${name}\n${dim(facts(id, scenarios, why))}`, paint)
    }
    const about = facts(
      id,
      kind,
      say.statusName(status),
      `${cause.length > 1 ? say.causeSeen(cause) : say.seenLine(cause[0])}: ${scenarios}`,
      !verified && `${severity}, but its quote is not in the record`,
      secondOpinion?.agrees === false && 'a second reviewer disagrees',
    )
    const text = `${bold(name)}\n${facts(where)}\n${dim(about)}`
    return verified ? this.row(severity, text, this.colors[PAINT[severity]]) : this.row('unverified', text)
  }

  /** What was not measured, and the reaches that were refused. */
  problems(view: Findings): string[] {
    const { red, yellow } = this.colors
    const problems = say.problemsOf(view).map(({ what, who, why }) => {
      const named = who.every((name) => why.startsWith(name)) ? '' : `${say.someOf(who, 5)}: `
      return this.row(what, plain(named + clip(why.trim(), 1000)), red)
    })
    const refused = view.rooms.flatMap((room) =>
      room.reaches
        .filter(({ outcome }) => outcome === 'refused')
        .map(({ step, target }) => `${say.roomName(room)}, step ${step}: ${target}`),
    )
    return [
      ...capped(problems, MOST_PROBLEMS),
      ...capped(refused.map((reach) => this.row('refused', oneLine(plain(reach), 300), yellow))),
    ]
  }
}

export function capped(rows: string[], most = MOST_ROWS): string[] {
  return rows.length > most
    ? [...rows.slice(0, most), `${' '.repeat(LABEL_WIDTH)}… and ${rows.length - most} more`]
    : rows
}

export function paragraphs(groups: (string | false)[][]): string {
  const texts = groups.map((lines) => lines.filter(Boolean).join('\n'))
  return `${texts.filter(Boolean).join('\n\n')}\n`
}
