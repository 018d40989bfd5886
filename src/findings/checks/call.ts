import { basename } from 'node:path'
import { filesAt } from '../../base/walk.ts'
import type { RoomRecord, Step } from '../../record/schema.ts'
import { surfaceDir, type SavedRoom } from '../../record/store.ts'
import { openedAt } from '../usage.ts'
import { resolveCallable, whyUncallable } from './callable.ts'
import { firstLine, unclear, verdict, type Found } from './found.ts'
import { programsIn, stepsStarting, type Starts } from './programs.ts'

export async function checkCall(written: string, wanted: boolean, record: RoomRecord): Promise<Found> {
  const { given, arm, agent } = record
  const offer = { ...given, agent }
  const name = resolveCallable(written, offer)
  const skill = given.skills.find((candidate) => name === `skill:${candidate.name}`)
  const opened = skill && openedAt(skill, record)
  if (opened === 0) return verdict(wanted, `${name} was put before the agent without a step.`)
  const { certain: steps, possible } = skill
    ? { certain: record.steps.filter(({ n }) => n === opened), possible: [] }
    : await stepsCalling(name, written, record.steps)
  const why = steps.length === 0 && arm === 'product' && whyUncallable(name, offer)
  if (why) return unclear(why)
  const step = steps.find(({ outcome }) => outcome !== 'refused') ?? steps[0]
  if (!step && possible[0]) return unclear(`Step ${possible[0].n} runs code that names it, and may have called it.`)
  if (!step) return verdict(!wanted, `No step calls ${name}.`)
  const evidence = [{ source: `step:${step.n}`, quote: firstLine(step.target || step.output || step.tool) }]
  if (step.outcome !== 'refused') return verdict(wanted, `Step ${step.n} calls it.`, evidence)
  return { result: wanted ? 'unclear' : 'unmet', found: `Step ${step.n} tried to, and was refused.`, evidence }
}

/** A baseline has no skills, so a check that one is opened, or that its script is run, would make a lift out of nothing. */
export function asksForSkill(written: string, room: SavedRoom): boolean {
  const offer = { ...room.record.given, agent: room.record.agent }
  if (written.startsWith('cli:')) return startsOneOf(written, [...filesAt(surfaceDir(room))], offer.cli)
  return (
    /^skill:|^Skill$/.test(written) ||
    (!written.includes(':') && !!whyUncallable(resolveCallable(written, offer), offer))
  )
}

/** Whether a `cli:` name runs one of these files, and not a command of the product's that has the same name. */
export function startsOneOf(written: string, files: string[], cli: string[]): boolean {
  const programs = written.startsWith('cli:') ? programsIn(written.slice('cli:'.length)) : []
  return programs.some((name) => !cli.includes(name) && files.some((file) => basename(file) === name))
}

async function stepsCalling(name: string, written: string, all: Step[]): Promise<Starts> {
  const steps = all.filter(({ outcome }) => outcome !== 'invalid')
  if (name.startsWith('cli:')) return stepsStarting(name.slice('cli:'.length), steps)
  const calls = ({ tool, kind, input }: Step): boolean => {
    // Codex has one tool for both.
    if (tool === 'apply_patch' && written === (input['change'] === 'add' ? 'Edit' : 'Write')) return false
    return tool === name || tool === written || (kind === 'mcp' && tool.endsWith(`/${name}`))
  }
  return { certain: steps.filter(calls), possible: [] }
}
