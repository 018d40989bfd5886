import { groupBy } from '../base/group.ts'
import type { RunFacts } from './book.ts'
import type { Findings, Numbers, Score } from '../findings/published.ts'
import type { RoomResult } from '../findings/schema.ts'
import { standingOf } from '../findings/standing.ts'
import { difference, rateOf } from '../findings/statistics.ts'

// The usual rule of thumb for English text. An exact count would need the model's own tokenizer.
const BYTES_A_TOKEN = 4

/** Whether a room says anything about the product. */
export function isCounted({ status, arm }: Pick<RoomResult, 'status' | 'arm'>): boolean {
  return status === 'measured' && arm === 'product'
}

/** Nothing, if the room leaves it unclear. Without an operator, only the checks can be ruled on. */
export function metAll(room: RoomResult): boolean | undefined {
  const results = room.criteria.filter(({ ref }) => room.reviewed || ref.startsWith('check-')).map(standingOf)
  if (results.includes('unmet')) return false
  return results.length > 0 && !results.includes('unclear') ? true : undefined
}

export function byAgent(rooms: readonly RoomResult[]): [RoomResult, ...RoomResult[]][] {
  return groupBy(rooms, ({ agent, model }) => JSON.stringify([agent, model]))
}

export function totalCost(rooms: readonly Pick<RoomResult, 'costUsd'>[]): number {
  return rooms.reduce((sum, { costUsd }) => sum + costUsd, 0)
}

/** There is a lift only if both arms have a room with a clear answer. */
export function scoreOf(rooms: readonly RoomResult[]): Omit<Score, 'agent' | 'model'> {
  const measured = rooms.filter(({ status }) => status === 'measured')
  const [withIt, without] = [measured.filter(isCounted), measured.filter(({ arm }) => arm === 'baseline')]
  // A baseline is spared the checks that a skill is used, so the lift leaves them out of both arms.
  const shared = new Set(without.flatMap(({ criteria }) => criteria.map(({ ref }) => ref)))
  const isShared = ({ ref }: { ref: string }): boolean => !ref.startsWith('check-') || shared.has(ref)
  const product = metIn(withIt.map((room) => ({ ...room, criteria: room.criteria.filter(isShared) })))
  const baseline = metIn(without)
  const lift = product.of > 0 && baseline.of > 0 ? { product, baseline, ...difference(product, baseline) } : undefined
  return { met: metIn(withIt), costUsd: totalCost(rooms), lift }
}

function metIn(rooms: RoomResult[]): Score['met'] {
  return rateOf(
    rooms.filter((room) => metAll(room) !== undefined),
    (room) => metAll(room) === true,
  )
}

export function numbersOf(rooms: readonly RoomResult[]): Numbers {
  const triggers = rooms.filter(isCounted).flatMap((room) => room.triggers)
  return {
    scenarios: groupBy(rooms, ({ scenario }) => scenario)
      .flatMap(byAgent)
      .map((alike) => {
        const [{ scenario, agent, model }] = alike
        return { scenario, agent, model, ...scoreOf(alike), criteria: criteriaOf(alike) }
      }),
    agents: byAgent(rooms).map((alike) => {
      const { met, costUsd } = scoreOf(alike)
      return { agent: alike[0].agent, model: alike[0].model, met, costUsd }
    }),
    triggers: groupBy(triggers, ({ skill }) => skill).map((ofSkill) => {
      const opened = (expected: boolean): Score['met'] =>
        rateOf(
          ofSkill.filter((trigger) => trigger.expected === expected),
          (trigger) => trigger.opened,
        )
      return { skill: ofSkill[0].skill, wanted: opened(true), unwanted: opened(false) }
    }),
  }
}

export function coverageOf(surface: RunFacts['surface'], rooms: readonly RoomResult[]): Findings['coverage'] {
  const touched = new Set(rooms.filter(isCounted).flatMap(({ used }) => [...used.files, ...used.tools]))
  const of = (names: string[]): Findings['coverage']['files'] => ({
    of: names.length,
    untouched: names.filter((name) => !touched.has(name)),
  })
  const bytes = surface.files.reduce((sum, file) => sum + file.bytes, surface.toolBytes ?? 0)
  return {
    files: of(surface.files.map(({ source }) => source)),
    tools: of(surface.tools),
    tokens: Math.round(bytes / BYTES_A_TOKEN),
  }
}

function criteriaOf(rooms: readonly RoomResult[]): Numbers['scenarios'][number]['criteria'] {
  const verdicts = rooms.filter(isCounted).flatMap(({ criteria }) => criteria)
  return groupBy(verdicts, ({ ref }) => ref).map((same) => {
    const clear = same.filter((verdict) => standingOf(verdict) !== 'unclear')
    const met = rateOf(clear, ({ result }) => result === 'met')
    return { ref: same[0].ref, text: same[0].text, met, unclear: same.length - clear.length }
  })
}
