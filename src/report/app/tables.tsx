import type { VNode } from 'preact'
import { count, dollars } from '../../base/text.ts'
import type { Findings, Numbers } from '../../findings/published.ts'
import { standingOf } from '../../findings/standing.ts'
import { agentName, liftLine, metAllName, rateLine, roomName } from '../words.ts'
import { href, report } from './data.ts'
import { Badge, Section, Table } from './parts.tsx'

type Scored = Numbers['scenarios'][number]

const REF_ORDER = ['must', 'must-not', 'always', 'check']

/** Scenarios against criteria, then the agents side by side, then the surface. */
export function ScenariosPage(): VNode {
  const { scenarios, agents, triggers } = report.numbers
  const { files, tools, tokens } = report.coverage
  const order = (ref: string): number => REF_ORDER.indexOf(ref.replace(/-\d+$/, '')) * 1e6 + Number(/\d+$/.exec(ref))
  const refs = [...new Set(scenarios.flatMap(({ criteria }) => criteria.map(({ ref }) => ref)))]
  refs.sort((a, b) => order(a) - order(b))
  const compared =
    report.rooms.some(({ arm }) => arm === 'baseline') || report.numbers.scenarios.some(({ lift }) => lift)
  return (
    <>
      <Section title="Criteria">
        <p class="quiet">
          Rooms that met each criterion. A cell opens the room that did worst. Ranges are 95% intervals.
        </p>
        <Table
          titles={['Scenario', ...refs, `Rooms that ${metAllName(report)}`, ...(compared ? ['Lift'] : [])]}
          rows={scenarios.map((score) => [
            agents.length > 1 ? `${score.scenario} · ${agentName(score)}` : score.scenario,
            ...refs.map((ref) => <Cell score={score} criterion={score.criteria.find((one) => one.ref === ref)} />),
            rateLine(score.met),
            ...(compared ? [liftLine(score)] : []),
          ])}
        />
      </Section>
      {agents.length > 1 && (
        <Section title="Agents and models">
          <Table
            titles={['Agent', `Rooms that ${metAllName(report)}`, 'Cost']}
            rows={agents.map((score) => [agentName(score), rateLine(score.met), dollars(score.costUsd)])}
          />
        </Section>
      )}
      <Section title="Surface">
        <div class="card review">
          <p>It costs about {count(tokens, 'token')} to read in full.</p>
          <Untouched noun="file" coverage={files} />
          <Untouched noun="tool" coverage={tools} />
        </div>
        {triggers.length > 0 && (
          <Table
            titles={['Skill', 'Opened when it should be', 'Opened when it should not']}
            rows={triggers.map(({ skill, wanted, unwanted }) => [skill, rateLine(wanted), rateLine(unwanted)])}
          />
        )}
      </Section>
    </>
  )
}

export function RoomsPage(): VNode {
  return (
    <Section title="Rooms">
      <Table
        titles={['Room', 'Agent', 'Status', 'Criteria met', 'Findings', 'Reaches', 'Time', 'Cost']}
        rows={report.rooms.map((room) => [
          <a href={href({ room: room.dir })}>{roomName(room)}</a>,
          agentName(room),
          [<Badge word={room.status} />, room.stale && <Badge word="stale" />, room.reused && <Badge word="reused" />],
          room.status === 'measured' && criteriaMet(room),
          room.findings.length || '',
          room.reaches.length || '',
          `${(room.durationMs / 1000).toFixed(1)} s`,
          dollars(room.costUsd),
        ])}
      />
    </Section>
  )
}

function criteriaMet({ criteria }: Findings['rooms'][number]): string {
  const [met, unclear] = ['met', 'unclear'].map((word) => criteria.filter((one) => standingOf(one) === word).length)
  return `${met} of ${criteria.length}${unclear ? `, ${unclear} unclear` : ''}`
}

function Cell({ score, criterion }: { score: Scored; criterion?: Scored['criteria'][number] }): VNode | null {
  if (!criterion) return null
  const { ref, text, met, unclear } = criterion
  const rulings = report.rooms
    .filter((room) => room.scenario === score.scenario && room.arm === 'product' && room.status === 'measured')
    .filter((room) => agentName(room) === agentName(score))
    .flatMap(({ dir, criteria }) =>
      criteria.filter((one) => one.ref === ref).map((one) => ({ ...one, dir, result: standingOf(one) })),
    )
  const worst = ['unmet', 'unclear', 'met'].flatMap((result) => rulings.filter((one) => one.result === result))[0]
  const mixed = met.rooms > 0 && met.rooms < met.of
  const label = `${text}: met in ${rateLine(met)}${unclear ? `, unclear in ${unclear}` : ''}`
  return (
    <a class="cell" href={href({ room: worst?.dir, ...worst?.evidence[0] })} title={label} aria-label={label}>
      <Badge
        word={met.of > 0 ? `${met.rooms}/${met.of + unclear}` : 'unclear'}
        tone={mixed ? 'medium' : worst?.result}
      />
    </a>
  )
}

function Untouched({ noun, coverage }: { noun: string; coverage: Findings['coverage']['files'] }): VNode | null {
  const { of, untouched } = coverage
  if (of === 0) return null
  return (
    <p>
      Rooms touched {of - untouched.length} of {count(of, noun)}.
      {untouched.length > 0 && [' Untouched: ', <code>{untouched.join(', ')}</code>]}
    </p>
  )
}
