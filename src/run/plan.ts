import { agentName } from '../agent/registry.ts'
import type { Config } from '../config/resolve.ts'
import { seatOf } from '../findings/statistics.ts'
import type { Seat } from '../record/schema.ts'
import type { Scenario } from '../scenario/schema.ts'
import { configFor } from '../scenario/settings.ts'

/** One room to run. */
export interface Booking {
  scenario: Scenario
  /** With the scenario's settings, and this seat's agent and model. */
  config: Config
  seat: Seat
  /** Its folder under the run's, and its name in the live view. */
  label: string
}

/** One room for each variant, compared agent and arm of a scenario. */
export function bookRound(project: Config, scenario: Scenario, attempt: number): Booking[] {
  const config = configFor(project, scenario)
  const variants = scenario.variants.length > 0 ? scenario.variants : [null]
  const roles = config.compare.length > 0 ? config.compare : [{}]
  const arms = config.baseline ? (['product', 'baseline'] as const) : (['product'] as const)
  return variants.flatMap((variant, v) =>
    roles.flatMap((role, r) =>
      arms.map((arm) => {
        // A model's name belongs to its agent, so it does not carry over to another.
        const { agent = config.room.agent, model = role.agent ? undefined : config.room.model } = role
        const seat = { arm, variant, attempt, agent: agentName(agent), model: model ?? null }
        const marks = [
          variants.length > 1 && `variant-${v + 1}`,
          roles.length > 1 && `${seat.agent}-${r + 1}`,
          arm === 'baseline' && arm,
          attempt > 1 && `attempt-${attempt}`,
        ]
        const label = [scenario.name, ...marks.filter(Boolean)].join('+')
        return { scenario, config: { ...config, room: { ...config.room, agent, model } }, seat, label }
      }),
    ),
  )
}

/** The rooms that a run starts with. `repeat: 'auto'` may add more. */
export function bookRooms(config: Config, scenario: Scenario): Booking[] {
  const rounds = config.repeat === 'auto' ? 2 : config.repeat
  return Array.from({ length: rounds }, (_, index) => bookRound(config, scenario, index + 1)).flat()
}

/** Rooms with the product: one for each seat listed, or a number of them shared among the variants and agents. */
export function bookExactly(config: Config, scenario: Scenario, rooms: number | string[]): Booking[] {
  const round = (attempt: number): Booking[] => bookRound({ ...config, baseline: false }, scenario, attempt)
  const seats = round(1).map(({ seat }) => seatOf(seat))
  const taken = seats.map(() => 0)
  return Array.from(typeof rooms === 'number' ? { length: rooms } : rooms, (seat: string, nth) => {
    // A seat that the settings no longer have goes to the others in turn.
    const index = seats.includes(seat) ? seats.indexOf(seat) : nth % seats.length
    return round(++taken[index]!)[index]!
  })
}
