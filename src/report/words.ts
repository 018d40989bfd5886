// Phrases that every format shares. report.html uses them too, so nothing here may need Node.
import { SEVERITIES } from '../base/severity.ts'
import { count, dollars } from '../base/text.ts'
import type { Status } from '../findings/names.ts'
import type { Finding, Findings, Rate, Score } from '../findings/published.ts'
import { shelves, type Cause } from '../findings/select.ts'
import type { Seat } from '../record/schema.ts'

export const SCRIPTED_NOTICE =
  'This ran on the scripted model: it shows what the harness does, not what a real model would do.'
export const UNVERIFIED_NOTICE = 'Code could not find these quotes in the record. Check them before you act.'

/** Agents name flags and files in backticks. Splitting by this leaves each harmless span at an odd index. */
export const CODE_SPAN = /(?<!`)(`[^`|<\\ ][^`|<\\]{0,100}`)(?!`)/

/** The first thing that a reader learns. It never says "no findings" of rooms that were not measured. */
export function headline(view: Findings): string {
  const { open, unverified } = shelves(view)
  const measured = view.rooms.filter(({ status, arm }) => status === 'measured' && arm === 'product').length
  const doubtful = unverified.length > 0 ? `, and ${unverified.length} unverified` : ''
  const bySeverity = SEVERITIES.flatMap((severity) => {
    const { length } = open.filter(([finding]) => finding.severity === severity)
    return length > 0 ? `${length} ${severity}` : []
  })
  const found = `${count(open.length, 'open finding')} (${bySeverity.join(', ')})${doubtful}`
  if (measured === 0) return open.length > 0 ? `Nothing was measured. Still listed: ${found}` : 'Nothing was measured'
  if (open.length > 0) return found
  const whole = view.errors.length === 0 && view.rooms.every(({ status }) => status === 'measured')
  const { length: unmet } = unmetCriteria(view)
  const but = unmet > 0 ? `, but ${count(unmet, 'criterion was', 'criteria were')} unmet` : ''
  return `No open findings${whole ? '' : ` in the ${count(measured, 'room')} that could be measured`}${doubtful}${but}`
}

/** The criteria that some room failed, and that no finding accounts for, since their scenario has none. */
export function unmetCriteria({ numbers, rooms }: Findings): string[] {
  const explained = new Set(rooms.filter(({ findings }) => findings.length > 0).map(({ scenario }) => scenario))
  const lines = numbers.scenarios
    .filter(({ scenario }) => !explained.has(scenario))
    .flatMap(({ scenario, criteria }) =>
      criteria.filter(({ met }) => met.rooms < met.of).map(({ ref, text }) => `${scenario}, ${ref}: ${text}`),
    )
  return [...new Set(lines)]
}

export function roomsLine({ rooms, run, costUsd, scripted }: Findings): string {
  const measured = rooms.filter(({ status }) => status === 'measured').length
  const scenarios = new Set(rooms.map(({ scenario }) => scenario)).size
  const some = (amount: number, what: string): string[] => (amount > 0 ? [`${amount} ${what}`] : [])
  return [
    `${measured} of ${count(rooms.length, 'room')} measured in ${count(scenarios, 'scenario')}`,
    ...some(rooms.filter((room) => room.run === run && room.reused).length, 'reused'),
    ...some(rooms.filter((room) => room.run !== run).length, 'from earlier runs'),
    ...some(rooms.filter((room) => room.stale).length, 'stale'),
    scripted ? `${dollars(costUsd)} simulated by the scripted model` : dollars(costUsd),
  ].join(' · ')
}

export function statusName(status: Status | 'measured' | 'breached' | 'not-measured'): string {
  return status.replace('-', ' ')
}

export function seenLine({ seen, interval, toSettle, stale }: Finding): string {
  const spread = seen.of > 1 ? ` (${range(interval)})` : ''
  const line = toSettle
    ? `${toSettle.clean} of the ${toSettle.needed} clean rooms needed`
    : `${seen.rooms} of ${count(seen.of, 'room')}${spread}`
  return stale ? `${line}, stale` : line
}

/** A whole finding, for formats that give it one line. */
export function findingLine(finding: Finding): string {
  const { severity, verified, title, where, scenario, status } = finding
  const label = verified ? severity : `${severity}, unverified`
  return `${label}: ${title}. Fix at ${where}. In ${scenario}: ${statusName(status)}, ${seenLine(finding)}.`
}

/** Over all the scenarios that showed it. */
export function causeSeen(cause: Cause): string {
  const sum = (key: 'rooms' | 'of'): number => cause.reduce((total, { seen }) => total + seen[key], 0)
  return `${sum('rooms')} of ${count(sum('of'), 'room')}${cause.length > 1 ? `, ${cause.length} scenarios` : ''}`
}

export function confirmLine({ toConfirm: { rooms, costUsd }, scripted }: Findings): string {
  const cost = costUsd === undefined || scripted ? '' : `, for about ${dollars(costUsd)}`
  return `${count(rooms, 'more clean room')} would settle what was not seen${cost}`
}

/** What a scenario's or an agent's `met` counts. */
export function metAllName({ rooms }: Findings): string {
  const byCode = rooms.some(({ status, reviewed }) => status === 'measured' && !reviewed)
  return `met every ${byCode ? 'check' : 'criterion'}`
}

export function rateLine(rate: Rate): string {
  if (rate.of === 0) return 'no figure'
  return `${rate.rooms} of ${rate.of}${rate.of > 1 ? ` (${range(rate)})` : ''}`
}

export function liftLine({ lift }: Pick<Score, 'lift'>): string {
  return lift ? changeLine(lift) : 'no figure'
}

/** A difference of two rates, in percentage points. */
export function changeLine({ value, low, high }: Record<'value' | 'low' | 'high', number>): string {
  const points = (share: number): string => `${share >= 0.005 ? '+' : ''}${Math.round(share * 100)}`
  return `${points(value)} points (${points(low)} to ${points(high)})`
}

export function agentName({ agent, model }: Pick<Seat, 'agent' | 'model'>): string {
  return model ? `${agent} ${model}` : agent
}

/** The scenario, and whatever sets this room apart from its others. */
export function roomName({ scenario, arm, variant, attempt }: Seat & { scenario: string }): string {
  const marks = [...Object.values(variant ?? {}), arm === 'baseline' && arm, attempt > 1 && `#${attempt}`]
  return [scenario, ...marks.filter(Boolean)].join(' ')
}

/** What could not be measured. Rooms that broke for one reason are named together. */
export function problemsOf({ errors, rooms }: Findings): { what: string; who: string[]; why: string }[] {
  const problems = new Map<string, { what: string; who: string[]; why: string }>()
  const add = (what: string, who: string, why: string): void => {
    const same = problems.get(`${what} ${why}`) ?? { what, who: [], why }
    same.who.push(who)
    problems.set(`${what} ${why}`, same)
  }
  for (const { file, line, message } of errors) add('not loaded', `${file}:${line}`, message)
  for (const room of rooms) {
    if (room.status !== 'measured')
      add(statusName(room.status), roomName(room), room.reason ?? 'No cause was recorded.')
  }
  return [...problems.values()]
}

export function someOf(names: readonly string[], most: number): string {
  return names.slice(0, most).join(', ') + (names.length > most ? ` and ${names.length - most} more` : '')
}

function range({ low, high }: Pick<Rate, 'low' | 'high'>): string {
  return `${Math.floor(low * 100)}–${Math.ceil(high * 100)}%`
}
