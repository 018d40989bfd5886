import type { Sighting, Verdict } from '../findings/schema.ts'
import { idOf } from '../findings/signals/signal.ts'
import type { Evidence, RoomRecord } from '../record/schema.ts'
import { unopenedBinary } from './binary.ts'
import type { QuoteCheck } from './quotes.ts'
import type { Report } from './report.ts'

export interface Review {
  summary: string
  criteria: Verdict[]
  sightings: Sighting[]
}

/** A report as code found it to be, and the faults to send back. Nothing is dropped: it is marked. */
export async function verifyReport(
  report: Report,
  record: RoomRecord,
  check: QuoteCheck,
  signals: Sighting[],
): Promise<{ review: Review; faults: string[] }> {
  const faults: string[] = []
  const holds = async (subject: string, evidence: Evidence[]): Promise<boolean> => {
    const wrong = (await Promise.all(evidence.map(check))).filter((fault) => fault !== undefined)
    faults.push(...wrong.map((fault) => `${subject}: ${fault}.`))
    return wrong.length === 0
  }
  const refs = new Set([...record.scenario.criteria, ...record.checks].map(({ ref }) => ref))
  for (const { ref } of report.criteria) if (!refs.has(ref)) faults.push(`There is no criterion "${ref}".`)

  const sightings: Sighting[] = []
  for (const finding of report.findings) {
    const wanted = idOf(finding.id) || idOf(finding.title) || 'finding'
    const id = unusedId(wanted, sightings)
    if (id !== wanted) faults.push(`The id "${wanted}" is used twice. Merge the findings, or name each cause.`)
    // Something that never happened has no quote. It stands if code noticed it too.
    const isBacked = finding.evidence.length > 0 || signals.some((signal) => signal.id === id)
    if (!isBacked) faults.push(`Finding "${id}" quotes no evidence.`)
    const quoted = (await holds(`Finding "${id}"`, finding.evidence)) && isBacked
    const criterion = refs.has(finding.criterion ?? '') ? finding.criterion : undefined
    const kind = followsFromWithheld(finding.evidence, record) ? 'harness' : finding.kind
    sightings.push({ ...finding, id, kind, criterion, by: 'operator', verified: quoted && id === wanted })
  }

  const criteria: Verdict[] = []
  for (const { ref, text } of record.scenario.criteria) {
    const rulings = report.criteria.filter((ruling) => ruling.ref === ref)
    const [ruling] = rulings
    const single = ruling && rulings.every((other) => other.result === ruling.result)
    if (!single) faults.push(`Criterion ${ref} needs exactly one ruling.`)
    const note = !single
      ? 'The operator gave no single ruling on it.'
      : !(await holds(`Criterion ${ref}`, ruling.evidence))
        ? `The operator said ${ruling.result}, with a quote that is not in the record.`
        : ruling.result === 'unmet' && wasPrevented(ref, ruling.evidence, sightings, record)
          ? 'Something that the settings withheld prevented it.'
          : ruling.result === 'met'
            ? unopenedBinary({ ref, text }, ruling.evidence, record)
            : undefined
    criteria.push({
      ref,
      text,
      result: note || !ruling ? 'unclear' : ruling.result,
      evidence: ruling?.evidence ?? [],
      note: note ?? (isBareClaim(ref, ruling) ? 'The operator quoted nothing for it.' : undefined),
    })
  }
  return { review: { summary: report.summary, criteria, sightings }, faults }
}

function isBareClaim(ref: string, ruling?: Report['criteria'][number]): boolean {
  return /^must-\d/.test(ref) && ruling?.result === 'met' && ruling.evidence.length === 0
}

/** Whether every step that it quotes is one where our own settings withheld something. */
function followsFromWithheld(evidence: Evidence[], { withheld }: RoomRecord): boolean {
  const steps = evidence.filter(({ source }) => source.startsWith('step:'))
  return steps.length > 0 && steps.every(({ source }) => withheld.some(({ step }) => source === `step:${step}`))
}

function wasPrevented(ref: string, evidence: Evidence[], sightings: Sighting[], record: RoomRecord): boolean {
  const causes = sightings.filter(({ criterion }) => criterion === ref)
  const onlyHarness = causes.length > 0 && causes.every(({ kind }) => kind === 'harness')
  return record.withheld.length > 0 && (onlyHarness || followsFromWithheld(evidence, record))
}

function unusedId(id: string, taken: Sighting[], attempt = 1): string {
  const candidate = attempt === 1 ? id : `${id}-${attempt}`
  return taken.some((sighting) => sighting.id === candidate) ? unusedId(id, taken, attempt + 1) : candidate
}
