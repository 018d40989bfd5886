import type { VNode } from 'preact'
import { useState } from 'preact/hooks'
import type { Finding } from '../../findings/published.ts'
import { shelves, type Cause } from '../../findings/select.ts'
import { UNVERIFIED_NOTICE, confirmLine, problemsOf, seenLine, someOf, statusName } from '../words.ts'
import { href, report } from './data.ts'
import { Badge, Quotes, Section, prose } from './parts.tsx'

const FILTERS = ['severity', 'kind', 'status', 'scenario'] as const
const PAGE = 50

export function FindingsPage(): VNode {
  const [wanted, setWanted] = useState<Partial<Record<(typeof FILTERS)[number] | 'text', string>>>({})
  const matches = (finding: Finding): boolean =>
    FILTERS.every((key) => !wanted[key] || finding[key] === wanted[key]) &&
    [finding.id, finding.title, finding.where, finding.detail, ...finding.evidence.map(({ quote }) => quote)].some(
      (text) => text?.toLowerCase().includes(wanted.text?.toLowerCase() ?? ''),
    )
  const findings = report.findings.filter(matches)
  const { open, unverified, notSeen, gone, dismissed } = shelves({ findings })
  const confirming = report.toConfirm.rooms > 0 ? `${confirmLine(report)}: quality-loop run --confirm` : undefined
  return (
    <>
      {report.notes.map((note) => (
        <p class="notice">{note}</p>
      ))}
      {problemsOf(report).map(({ what, who, why }) => (
        <div class="card edged" data-tone="not-measured">
          <Badge word={what} tone="not-measured" /> {someOf(who, 10)}
          <pre>{why}</pre>
        </div>
      ))}
      <search hidden={report.findings.length === 0}>
        <input
          type="search"
          aria-label="Search the findings"
          placeholder="Search the findings"
          onInput={({ currentTarget }) => setWanted({ ...wanted, text: currentTarget.value })}
        />
        {FILTERS.map((key) => (
          <select
            aria-label={key}
            onChange={({ currentTarget }) => setWanted({ ...wanted, [key]: currentTarget.value })}
          >
            <option value="">Any {key}</option>
            {[...new Set(report.findings.map((finding) => finding[key]))].map((value) => (
              <option>{value}</option>
            ))}
          </select>
        ))}
      </search>
      <p role="status">{findings.length === 0 && report.findings.length > 0 && 'No finding matches.'}</p>
      <Shelf title="Open" causes={open} />
      <Shelf title="Unverified" causes={unverified} note={UNVERIFIED_NOTICE} />
      <Shelf title="Not seen" causes={notSeen} note={confirming} />
      <Shelf title="Gone" causes={gone} />
      <Shelf title="Dismissed" causes={dismissed} />
    </>
  )
}

function Shelf({ title, causes, note }: { title: string; causes: Cause[]; note?: string }): VNode | null {
  const [shown, setShown] = useState(PAGE)
  if (causes.length === 0) return null
  return (
    <Section title={title}>
      {note && <p class="quiet">{note}</p>}
      {causes.slice(0, shown).map((cause) => (
        <FindingCard cause={cause} />
      ))}
      {causes.length > shown && (
        <button type="button" onClick={() => setShown(Infinity)}>
          Show all {causes.length}
        </button>
      )}
    </Section>
  )
}

export function FindingCard({ cause }: { cause: Cause }): VNode {
  const [{ id, severity, kind, status, title, detail, where, confirm, evidence, room, secondOpinion, dismissed }] =
    cause
  const settled = status === 'gone' || status === 'dismissed'
  return (
    <article class="card edged" data-tone={settled || status === 'not-seen' ? status : severity}>
      <p class="marks">
        <Badge word={severity} />
        <Badge word={status} />
        <span class="quiet">{kind}</span>
        <code class="quiet">{id}</code>
      </p>
      <h3>{prose(title)}</h3>
      {detail && <p>{prose(detail)}</p>}
      <dl>
        <dt>Fix at</dt>
        <dd>
          <code>{where}</code>
        </dd>
        <dt>Fixed when</dt>
        <dd>{prose(confirm)}</dd>
        <dt>{status === 'not-seen' ? 'So far' : 'Seen'}</dt>
        <dd>
          {cause.map((finding) => (
            <div>
              {seenLine(finding)} in <a href={href({ room: finding.room, finding: finding.id })}>{finding.scenario}</a>
              {finding.status !== status && `, ${statusName(finding.status)}`}
            </div>
          ))}
        </dd>
        {secondOpinion && <dt>{secondOpinion.agrees ? 'Seconded' : 'Disputed'}</dt>}
        {secondOpinion && <dd>{secondOpinion.reason}</dd>}
        {dismissed && <dt>Dismissed</dt>}
        {dismissed && <dd>{dismissed}</dd>}
      </dl>
      {!settled && <Quotes evidence={evidence} room={room} finding={id} />}
    </article>
  )
}
