import { join } from 'node:path'
import picocolors from 'picocolors'
import wrapAnsi from 'wrap-ansi'
import { isInside, portablePath } from '../base/paths.ts'
import { clip, count, oneLine } from '../base/text.ts'
import type { Config } from '../config/resolve.ts'
import { STATUSES, type Findings } from '../findings/published.ts'
import { shelves, type Cause } from '../findings/select.ts'
import type { Views } from '../findings/view.ts'
import { plain } from './plain.ts'
import * as say from './words.ts'

export interface TerminalOptions {
  color: boolean
  width: number
}

const MOST_CAUSES = 20
const MOST_ROWS = 8
const LABEL_WIDTH = 13
const PAINT = { critical: 'magenta', high: 'red', medium: 'yellow', low: 'cyan' } as const

/** What a run closes with. */
export function renderSummary(
  config: Pick<Config, 'root' | 'output'>,
  { run, latest }: Views,
  options: TerminalOptions,
): string {
  const page = new Page(options)
  const { bold, dim, yellow } = page.colors
  const { open, unverified, notSeen, gone } = shelves(run)
  const settled = gone.filter((cause) => cause.some(({ since }) => since === run.run))
  const causes = [...open, ...unverified, ...notSeen, ...settled]
  const elsewhere = shelves(latest).open.length - open.length
  const path = join(config.output, 'FINDINGS.md')
  return paragraphs([
    [page.line(bold(say.headline(run))), run.scripted && page.line(yellow(say.SCRIPTED_NOTICE))],
    ...causes.slice(0, MOST_CAUSES).map((cause) => [page.cause(cause)]),
    [causes.length > MOST_CAUSES && dim(`… and ${causes.length - MOST_CAUSES} more`)],
    problemRows(run, page),
    [
      ...scoreRows(run, page),
      ...run.notes.map((note) => page.row('Note', plain(note), yellow)),
      causes.length > 0 && page.row('Changes', changes(causes)),
      run.toConfirm.rooms > 0 && page.row('To confirm', `${say.confirmLine(run)}: quality-loop run --confirm`),
      elsewhere > 0 && page.row('Earlier', `${count(elsewhere, 'more open finding')} that this run did not judge`),
      page.row('Rooms', say.roomsLine(run)),
      // Not wrapped, so that it can be clicked.
      dim('Report'.padEnd(LABEL_WIDTH)) + plain(isInside(path, config.root) ? portablePath(path, config.root) : path),
    ],
  ])
}

/** For `quality-loop findings`: every finding of the view, under a title. */
export function renderList(title: string, view: Findings, options: TerminalOptions): string {
  const page = new Page(options)
  const { bold, yellow } = page.colors
  return paragraphs([
    [page.line(bold(plain(title))), view.scripted && page.line(yellow(say.SCRIPTED_NOTICE))],
    ...Object.values(shelves(view)).flatMap((causes) => causes.map((cause) => [page.cause(cause)])),
    problemRows(view, page),
  ])
}

class Page {
  readonly colors: ReturnType<typeof picocolors.createColors>
  readonly #width: number

  constructor({ color, width }: TerminalOptions) {
    this.colors = picocolors.createColors(color)
    this.#width = Math.max(40, width)
  }

  line(text: string, indent = 0): string {
    // Wrapping costs more than all the rest of the summary, and most lines have no need of it.
    const fits = text.length <= this.#width - indent
    return (fits ? text : wrapAnsi(text, this.#width - indent)).replaceAll('\n', `\n${' '.repeat(indent)}`)
  }

  row(label: string, text: string, paint = this.colors.dim): string {
    return paint(label.padEnd(LABEL_WIDTH)) + this.line(text, LABEL_WIDTH)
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
}

function problemRows(view: Findings, page: Page): string[] {
  const { red, yellow } = page.colors
  const problems = say.problemsOf(view).map(({ what, who, why }) => {
    const named = who.every((name) => why.startsWith(name)) ? '' : `${say.someOf(who, 5)}: `
    return page.row(what, plain(named + clip(why.trim(), 1000)), red)
  })
  const refused = view.rooms.flatMap((room) =>
    room.reaches
      .filter(({ outcome }) => outcome === 'refused')
      .map(({ step, target }) => `${say.roomName(room)}, step ${step}: ${target}`),
  )
  return [
    ...capped(problems, MOST_CAUSES),
    ...capped(
      refused.map((reach) => page.row('refused', oneLine(plain(reach), 300), yellow)),
      MOST_ROWS,
    ),
  ]
}

function scoreRows({ numbers: { scenarios, agents } }: Findings, page: Page): string[] {
  const several = agents.length > 1
  const lifts = scenarios
    .filter(({ lift }) => lift)
    .map((score) => `${score.scenario}${several ? ` (${say.agentName(score)})` : ''}: ${say.liftLine(score)}`)
  const sides = agents.map((score) => `${say.agentName(score)}: ${say.rateLine(score.met)} met every criterion`)
  return [
    ...capped(
      lifts.map((lift) => page.row('Lift', plain(lift))),
      MOST_ROWS,
    ),
    ...(several ? sides.map((side) => page.row('Agent', plain(side))) : []),
  ]
}

function changes(causes: Cause[]): string {
  return STATUSES.flatMap((status) => {
    const { length } = causes.filter(([first]) => first.status === status)
    return length > 0 ? `${length} ${say.statusName(status)}` : []
  }).join(', ')
}

function capped(rows: string[], most: number): string[] {
  return rows.length > most
    ? [...rows.slice(0, most), `${' '.repeat(LABEL_WIDTH)}… and ${rows.length - most} more`]
    : rows
}

function paragraphs(groups: (string | false)[][]): string {
  const texts = groups.map((lines) => lines.filter(Boolean).join('\n'))
  return `${texts.filter(Boolean).join('\n\n')}\n`
}
