// Whether the right skills were opened, and whether they were enough.
import { mainFile, openedAt, type Skill } from '../usage.ts'
import type { Episode } from './failures.ts'
import { lineWith, placeOfCall, placeOfDescription } from './places.ts'
import { idOf, quoteCall, type Reading, type Signal } from './signal.ts'

/** A hook that could not run may be the very thing that opens a skill. */
export function triggerSignals(reading: Reading): Signal[] {
  const hook = reading.record.withheld.find(({ what }) => what === 'hook')
  return openings(reading).map((signal) => (hook ? { ...signal, kind: 'harness', where: hook.setting } : signal))
}

function openings(reading: Reading): Signal[] {
  const { record } = reading
  const { skills } = record.given
  const { trigger } = record.scenario
  const opened = skills.filter((skill) => openedAt(skill, record) !== undefined)
  const wanted = (skill: Skill): boolean | undefined => (typeof trigger === 'object' ? trigger[skill.name] : trigger)
  const unwanted = opened
    .filter((skill) => wanted(skill) === false && !skill.injected)
    .map((skill) => openedWrongly(skill, reading))
  if (typeof trigger === 'object') {
    const missed = skills.filter((skill) => wanted(skill) && !opened.includes(skill))
    return [...missed.map((skill) => neverOpened(skill, reading)), ...unwanted]
  }
  const likeliest = nearestTo(record.scenario.prompt, skills)
  if (trigger === false || opened.length > 0 || !likeliest) return unwanted
  const signal = neverOpened(likeliest, reading)
  if (skills.length === 1) return [signal]
  const detail = `The nearest to the task is ${likeliest.name}. If the task needs no skill, set \`trigger = false\` in ${record.scenario.file}.`
  return [
    {
      ...signal,
      id: 'no-skill-opened',
      title: `None of the ${skills.length} skills was opened`,
      confirm: 'A room opens a skill.',
      detail,
    },
  ]
}

/** Help that was read to get out of a failure belongs to that failure. */
export function helpSignals(episodes: Episode[], reading: Reading): Signal[] {
  const { record, calls } = reading
  const taughtAt = Math.min(...record.given.skills.map((skill) => openedAt(skill, record) ?? Infinity))
  const stuckAt = (n: number): boolean =>
    episodes.some(({ call, recovery }) => call.step.n <= n && n <= (recovery?.step.n ?? n))
  const asked = calls.filter(({ step, asksForHelp }) => asksForHelp && step.n > taughtAt && !stuckAt(step.n))
  if (asked.length === 0 || lineWith('--help', reading)) return []
  return asked.map((call) => ({
    id: idOf('help-after-skill', call.program),
    severity: 'low',
    kind: 'skill gap',
    title: `The agent still needed the help of \`${call.program}\` after reading the skill`,
    evidence: quoteCall(call.step),
    where: placeOfCall(call, reading),
    confirm: `A room that has read the skill uses \`${call.program}\` without asking for its help.`,
  }))
}

function neverOpened(skill: Skill, reading: Reading): Signal {
  const { scenario, checks } = reading.record
  return {
    id: idOf('skill-not-opened', skill.name),
    severity: scenario.trigger !== undefined || checks.some(({ result }) => result === 'unmet') ? 'high' : 'medium',
    kind: 'skill gap',
    title: `The skill ${skill.name} was never opened`,
    evidence: [],
    where: placeOfDescription(skill, reading),
    confirm: `A room opens ${mainFile(skill)} for this task.`,
    detail:
      'An agent chooses a skill by its description alone. Say there when to use it, in the words that a task would use.',
  }
}

function openedWrongly(skill: Skill, reading: Reading): Signal {
  const step = reading.record.steps.find(({ n }) => n === openedAt(skill, reading.record))
  return {
    id: idOf('skill-opened-wrongly', skill.name),
    severity: 'medium',
    kind: 'skill gap',
    title: `The skill ${skill.name} was opened for a task that it is not meant for`,
    evidence: step ? quoteCall(step) : [],
    where: placeOfDescription(skill, reading),
    confirm: `A room does this task without opening ${skill.name}.`,
  }
}

function nearestTo(prompt: string, skills: Skill[]): Skill | undefined {
  const stems = (text: string): string[] => text.toLowerCase().match(/(?<!\p{L})\p{L}{4,5}/gu) ?? []
  const asked = new Set(stems(prompt))
  const shared = ({ name, description }: Skill): number =>
    stems(`${name} ${description}`).filter((stem) => asked.has(stem)).length
  return skills.toSorted((a, b) => shared(b) - shared(a))[0]
}
