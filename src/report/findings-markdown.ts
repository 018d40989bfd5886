// FINDINGS.md: what to fix first and where, then the evidence, then the numbers.
import { clip, count, dollars } from '../base/text.ts'
import type { Findings } from '../findings/published.ts'
import { shelves, type Cause } from '../findings/select.ts'
import { causeBlocks, placeLink, roomLink, type Links } from './finding-markdown.ts'
import { code, fence, heading, joined, list, markdown, notice, paragraph } from './markdown.ts'
import { section, strong, table, type Block, type Inline } from './markdown.ts'
import * as say from './words.ts'

const MOST_NAMES = 30
const MOST_REASON = 2000

export function findingsMarkdown(view: Findings, links?: Links): string {
  const { open, unverified, notSeen, gone, dismissed } = shelves(view)
  const brief = (causes: Cause[], more: (cause: Cause) => Inline): Block =>
    list(causes.map((cause) => [cause[0].title, ' (', code(cause[0].id), `, ${cause[0].severity}): `, more(cause)]))
  return markdown(
    heading(1, 'Findings'),
    paragraph(strong(`${say.headline(view)}.`), ` ${say.roomsLine(view)}`),
    view.scripted && notice(say.SCRIPTED_NOTICE),
    view.notes.map((note) => notice(note)),
    overview(open, links),
    section('Not measured', problems(view)),
    open.map((cause, index) => [heading(2, `${index + 1}. `, cause[0].title), causeBlocks(cause, view, links)]),
    section(
      'Unverified',
      unverified.length > 0 && paragraph(say.UNVERIFIED_NOTICE),
      unverified.map((cause) => [heading(3, cause[0].title), causeBlocks(cause, view, links)]),
    ),
    section(
      'Not seen',
      brief(notSeen, (cause) =>
        joined(
          cause.map((finding) => [say.seenLine(finding), ' in ', code(finding.scenario)]),
          '; ',
        ),
      ),
      view.toConfirm.rooms > 0 && paragraph(`${say.confirmLine(view)}: `, code('quality-loop run --confirm')),
    ),
    section(
      'Gone',
      brief(gone, (cause) => ['from ', codes(cause.map(({ scenario }) => scenario))]),
    ),
    section(
      'Dismissed',
      brief(dismissed, ([finding]) => finding.dismissed),
    ),
    section('Reaches outside the room', reaches(view)),
    section('Scenarios', scenarios(view, links), criteria(view)),
    section('Agents and models', agents(view)),
    section('Surface', surface(view)),
    paragraph('Run ', code(view.run), `, started ${view.startedAt}. Ranges are 95% intervals.`),
  )
}

function overview(open: Cause[], links?: Links): Block {
  return table(
    ['No.', 'Severity', 'Finding', 'Fix at', 'Seen', 'Status'],
    open.map((cause, index) => {
      const [{ severity, title, where, status, secondOpinion }] = cause
      const marks = [say.statusName(status), cause.every(({ stale }) => stale) && 'stale']
      return [
        `${index + 1}`,
        strong(severity),
        title,
        placeLink(where, links),
        say.causeSeen(cause),
        joined([...marks, secondOpinion?.agrees === false && 'disputed'], ', '),
      ]
    }),
  )
}

function problems(view: Findings): Block {
  return say
    .problemsOf(view)
    .map(({ what, who, why }) => [paragraph(strong(`${what}:`), ' ', codes(who)), fence(clip(why, MOST_REASON))])
}

function reaches({ rooms }: Findings): Block {
  return table(
    ['Room', 'Step', 'Outcome', 'Target'],
    rooms.flatMap((room) =>
      room.reaches.map(({ step, outcome, target }) => [code(say.roomName(room)), `${step}`, outcome, code(target)]),
    ),
  )
}

function scenarios(view: Findings, links?: Links): Block {
  const { numbers, rooms } = view
  const compared = rooms.some(({ arm }) => arm === 'baseline') || numbers.scenarios.some(({ lift }) => lift)
  return table(
    [
      'Scenario',
      numbers.agents.length > 1 && 'Agent',
      `Rooms that ${say.metAllName(view)}`,
      compared && 'Lift',
      'Cost',
    ],
    numbers.scenarios.map((score) => {
      const room = rooms.find((one) => one.scenario === score.scenario && say.agentName(one) === say.agentName(score))
      return [
        [room && roomLink(room.dir, room.scenario, links), room?.stale && ' (stale)'],
        say.agentName(score),
        say.rateLine(score.met),
        say.liftLine(score),
        dollars(score.costUsd),
      ]
    }),
  )
}

function criteria({ numbers }: Findings): Block {
  return table(
    ['Scenario', numbers.agents.length > 1 && 'Agent', 'Criterion not always met', 'Met', 'Unclear'],
    numbers.scenarios.flatMap((score) =>
      score.criteria
        .filter(({ met, unclear }) => met.rooms < met.of + unclear)
        .map(({ ref, text, met, unclear }) => [
          code(score.scenario),
          say.agentName(score),
          [code(ref), ' ', text],
          say.rateLine(met),
          `${unclear}`,
        ]),
    ),
  )
}

function agents(view: Findings): Block {
  const rows = view.numbers.agents.map((score) => [
    say.agentName(score),
    say.rateLine(score.met),
    dollars(score.costUsd),
  ])
  return rows.length > 1 && table(['Agent', `Rooms that ${say.metAllName(view)}`, 'Cost'], rows)
}

function surface({ coverage, numbers }: Findings): Block {
  const untouched = (noun: string, { of, untouched }: Findings['coverage']['files']): Inline =>
    of > 0 && [
      `Rooms touched ${of - untouched.length} of ${count(of, noun)}.`,
      untouched.length > 0 && [' Untouched: ', codes(untouched)],
    ]
  return [
    list([
      coverage.tokens > 0 && `It costs about ${count(coverage.tokens, 'token')} to read in full.`,
      untouched('file', coverage.files),
      untouched('tool', coverage.tools),
    ]),
    table(
      ['Skill', 'Opened when it should be', 'Opened when it should not'],
      numbers.triggers.map(({ skill, wanted, unwanted }) => [
        code(skill),
        say.rateLine(wanted),
        say.rateLine(unwanted),
      ]),
    ),
  ]
}

function codes(names: string[]): Inline {
  const more = names.length - MOST_NAMES
  return [joined(names.slice(0, MOST_NAMES).map(code), ', '), more > 0 && ` and ${more} more`]
}
