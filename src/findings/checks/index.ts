import { messageOf } from '../../base/error.ts'
import type { CheckResult, RoomRecord } from '../../record/schema.ts'
import type { SavedRoom } from '../../record/store.ts'
import type { Check } from '../../scenario/schema.ts'
import { asksForSkill, checkCall } from './call.ts'
import { checkEvidence, wantedExit } from './evidence.ts'
import { checkCreated, checkFile } from './file.ts'
import { unclear, type Context, type Found } from './found.ts'
import { checkPage } from './page.ts'

/**
 * Decides the front matter's `checks`, in order. One that cannot be decided is `unclear`, never `met`. What an evidence
 * command went without is added to the record's `withheld`.
 */
export async function runChecks(room: SavedRoom, context: Context): Promise<CheckResult[]> {
  const { record } = room
  const results: CheckResult[] = []
  for (const [index, check] of record.scenario.checks.entries()) {
    if (record.arm === 'baseline' && 'called' in check && asksForSkill(check.called, room)) continue
    const found = await decide(check, record, context).catch((error: unknown) => unclear(messageOf(error)))
    results.push({ ref: `check-${index + 1}`, text: describe(check), ...found })
  }
  return results
}

function decide(check: Check, record: RoomRecord, context: Context): Promise<Found> {
  const { stage } = context
  if ('file' in check) return checkFile(check, context)
  if ('created' in check) return checkCreated(check.created, true, context)
  if ('notCreated' in check) return checkCreated(check.notCreated, false, context)
  if ('evidence' in check) return checkEvidence(check, record, context)
  if ('screen' in check) return checkPage(check, stage)
  return 'called' in check ? checkCall(check.called, true, record) : checkCall(check.notCalled, false, record)
}

function describe(check: Check): string {
  if ('created' in check) return `${check.created} is created.`
  if ('notCreated' in check) return `${check.notCreated} is not created.`
  if ('called' in check) return `${check.called} is called.`
  if ('notCalled' in check) return `${check.notCalled} is not called.`
  const content = [
    check.contains !== undefined && `contains "${check.contains}"`,
    check.matches !== undefined && `matches /${check.matches}/`,
  ].filter(Boolean)
  const wanted = content.join(' and ')
  if ('file' in check) return `${check.file} ${check.exists === false ? 'does not exist' : wanted || 'exists'}.`
  if ('screen' in check) {
    return `The page "${check.screen}" sees "${check.event}"${check.target ? ` on ${check.target}` : ''}${wanted && ` that ${wanted}`}.`
  }
  const exit = wantedExit(check)
  const parts = [exit !== undefined && `exits with status ${exit}`, wanted && `gives output that ${wanted}`]
  return `The evidence command "${[check.evidence, ...(check.args ?? [])].join(' ')}" ${parts.filter(Boolean).join(' and ')}.`
}
