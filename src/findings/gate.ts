import { rank } from '../base/severity.ts'
import { count } from '../base/text.ts'
import type { Config } from '../config/resolve.ts'
import type { Finding, Findings } from './published.ts'
import { causesOf, isAgainstProduct, isOpen } from './select.ts'

/** Why the exit status is not 0; empty when it is. Takes one run's findings, not the top-level view. */
export function exitProblems(config: Pick<Config, 'failOn'>, { rooms, errors, findings }: Findings): string[] {
  const roomsThatAre = (status: string): number => rooms.filter((room) => room.status === status).length
  const [unmeasured, breached] = [roomsThatAre('not-measured'), roomsThatAre('breached')]
  const failing = causesOf(findings.filter((finding) => meetsFailOn(config, finding))).map(([{ id }]) => id)
  return [
    rooms.length + errors.length === 0 && 'No scenario was selected, so nothing was measured.',
    errors.length > 0 && `${count(new Set(errors.map(({ file }) => file)).size, 'scenario')} did not load.`,
    unmeasured > 0 && `${count(unmeasured, 'room was', 'rooms were')} not measured.`,
    breached > 0 && `${count(breached, 'room was', 'rooms were')} breached.`,
    failing.length > 0 && `${count(failing.length, 'finding meets', 'findings meet')} failOn: ${failing.join(', ')}.`,
  ].filter((problem) => problem !== false)
}

/** One that has come back counts as new. */
export function meetsFailOn({ failOn }: Pick<Config, 'failOn'>, finding: Finding): boolean {
  if (!failOn || !isOpen(finding) || !finding.verified || !isAgainstProduct(finding)) return false
  const { severity, only } = typeof failOn === 'string' ? { severity: failOn, only: undefined } : failOn
  return rank(finding.severity) <= rank(severity) && !(only === 'new' && finding.status === 'still-there')
}
