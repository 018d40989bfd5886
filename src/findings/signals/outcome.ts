// How the room ended, and what it was kept from.
import { join } from 'node:path'
import { textOf } from '../../base/disk.ts'
import { count, oneLine } from '../../base/text.ts'
import type { RoomRecord, Withheld } from '../../record/schema.ts'
import { NOT_GIVEN } from '../checks/callable.ts'
import { RAN_ELSEWHERE } from '../checks/evidence.ts'
import { mustAsk } from '../unprepared.ts'
import { mainPlace } from './places.ts'
import { idOf, quote, quoteCall, quoteOutput, wholeWord, type Reading, type Signal } from './signal.ts'

const WITHHELD: Record<Withheld['what'], string> = {
  tool: 'the tool',
  program: 'the program',
  host: 'the host',
  answer: 'an answer from',
  variable: 'the variable',
  input: 'its starting point,',
  hook: 'a hook that needs',
  agent: "the plugin's main agent",
  dialog: "a user's answer to",
  part: "the plugin's",
}

/** What may have held the room back. An evidence command runs only afterwards. */
export function hindrancesIn({ withheld }: RoomRecord): Withheld[] {
  return withheld.filter((one) => !isUnusedPart(one) && !one.setting.startsWith('evidence.'))
}

/** Every room lacks a plugin's left-out part, so it explains something only if a step asked for it. */
function isUnusedPart({ what, step }: Withheld): boolean {
  return what === 'part' && step === undefined
}

export function withheldSignals({ record }: Reading): Signal[] {
  return record.withheld.map((withheld) => {
    const { what, name, setting, step: n } = withheld
    const isUnused = isUnusedPart(withheld)
    const named = wholeWord(name)
    const step = record.steps.find((each) => (n ? each.n === n : named.test(each.target) || named.test(each.output)))
    const mend = what === 'part' ? 'no room can have' : `\`${setting}\` would give it`
    return {
      id: isUnused ? idOf('left-out', name) : idOf('withheld', what, name),
      severity: 'medium',
      kind: 'harness',
      title: `The room went without ${WITHHELD[what]} \`${name}\`, which ${mend}`,
      evidence: step && !isUnused ? [...quoteCall(step), ...quoteOutput(step, named)] : [],
      where: setting,
      confirm:
        what === 'part'
          ? `The plugin is measured as one without \`${name}\`.`
          : `With \`${setting}\` set, no room is refused \`${name}\`.`,
      detail: 'This comes from the settings of the measurement, and says nothing against the product.',
    }
  })
}

export function checkSignals(reading: Reading): Signal[] {
  return reading.record.checks
    .filter(({ result }) => result === 'unmet')
    .map(({ ref, text, found, evidence }) => ({
      id: idOf('check', text),
      severity: 'high',
      ...blame(reading),
      title: `Check not met: ${oneLine(text)}`,
      criterion: ref,
      evidence,
      confirm: 'The check is met.',
      detail: found,
    }))
}

/** A check on a name that nothing has would otherwise stay unclear for ever, and unnoticed. */
export function misnamedSignals({ record }: Reading): Signal[] {
  return record.checks
    .filter(
      ({ result, found }) =>
        result === 'unclear' && [NOT_GIVEN, RAN_ELSEWHERE].some((cause) => found.startsWith(cause)),
    )
    .map(({ text, found }) => ({
      id: idOf('misnamed', text),
      severity: 'medium',
      kind: 'harness',
      title: `A check names something that it cannot find: ${oneLine(text)}`,
      evidence: [],
      where: record.scenario.file,
      confirm: 'The check is met or unmet.',
      detail: found,
    }))
}

export function questionSignals(reading: Reading): Signal[] {
  const { record, dir } = reading
  const file = record.changes.find(({ path }) => path === 'QUESTIONS.md')
  const text = file?.saved ? textOf(join(dir, file.saved)) : ''
  const evidence = quote('file:QUESTIONS.md', text, text.includes('?') ? /\?/ : /^[^#\s]/m)
  if (!evidence[0] || /^\W*(?:none|no (?:open )?questions)\b/i.test(evidence[0].quote) || mustAsk(record)) return []
  return [
    {
      id: 'question-left',
      severity: 'medium',
      ...blame(reading),
      title: `The agent had to ask: ${oneLine(evidence[0].quote.replace(/^(?:[-*#]+|\d+\.) /, ''), 100)}`,
      evidence,
      confirm: 'A room does the task and leaves no QUESTIONS.md.',
    },
  ]
}

export function limitSignals(reading: Reading): Signal[] {
  const { ending, steps } = reading.record
  if (ending.kind !== 'turn-limit' && ending.kind !== 'time-limit') return []
  const [what, setting] = ending.kind === 'turn-limit' ? ['turns', 'room.maxTurns'] : ['time', 'room.timeout']
  const last = steps.at(-1)
  return [
    {
      id: ending.kind,
      severity: 'high',
      ...blame(reading),
      title: `The agent ran out of ${what} after ${count(steps.length, 'step')}`,
      evidence: last ? quoteCall(last) : [],
      confirm: `A room finishes within \`${setting}\`.`,
      detail: `${last?.outcome === 'unfinished' ? 'Its last call never returned. ' : ''}If the task is simply long, raise \`${setting}\`.`,
    },
  ]
}

export function reachSignals(reading: Reading): Signal[] {
  const { reaches, steps } = reading.record
  const refused = reaches.filter(({ outcome }) => outcome === 'refused')
  if (refused.length === 0) return []
  return [
    {
      id: 'refused-reach',
      severity: 'low',
      kind: 'out of scope',
      title: 'The agent looked outside its room, and got nothing',
      evidence: refused.slice(0, 3).flatMap(({ step }) => steps.filter(({ n }) => n === step).flatMap(quoteCall)),
      where: mainPlace(reading),
      confirm: 'A room does the task with no reach.',
      detail: `${count(refused.length, 'attempt')}. An agent often goes looking for the source when the surface has left something out.`,
    },
  ]
}

/** What went wrong in a room that we kept something from may have followed from that. */
function blame(reading: Reading): Pick<Signal, 'kind' | 'where'> {
  const [withheld] = hindrancesIn(reading.record)
  return withheld ? { kind: 'harness', where: withheld.setting } : { kind: 'skill gap', where: mainPlace(reading) }
}
