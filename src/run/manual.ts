import { personAt, type Console } from '../agent/person.ts'
import { LONGEST_TIMEOUT_MS } from '../config/parts.ts'
import type { Config } from '../config/resolve.ts'
import type { RoomResult } from '../findings/schema.ts'
import type { ScenarioFile } from '../scenario/load.ts'
import type { Scenario } from '../scenario/schema.ts'
import { onInterrupt } from './interrupt.ts'
import { Run, type RunEvent } from './run.ts'

/** One room with a person in the agent's place, reviewed as usual. It says nothing of agents, so the history never hears of it. */
export async function tryByHand(
  project: Config,
  { scenario, files }: { scenario: Scenario; files: ScenarioFile[] },
  console: Console,
): Promise<RoomResult> {
  const seat = { agent: personAt(console), model: undefined, timeout: LONGEST_TIMEOUT_MS }
  const room = Object.fromEntries(Object.entries(scenario.room).filter(([key]) => !(key in seat)))
  const config = { ...project, compare: [], room: { ...project.room, ...seat } }
  let phase: string | undefined
  const onEvent = (event: RunEvent): void => {
    if (event.type !== 'progress' || event.phase === phase) return
    phase = event.phase
    if (phase === 'reviewing') console.say('\nReviewing…')
    if (phase !== 'running') return
    for (const [key, value] of Object.entries(event.screens ?? {})) console.say(`{{${key}}}: ${value}`)
  }
  const run = new Run(config, { files, rooms: { [scenario.name]: 1 }, onEvent })
  const release = onInterrupt(({ reason, exitCode }) => {
    process.exitCode = exitCode
    return run.cancel(reason)
  })
  void run.start({ ...scenario, room })
  const [result] = await run.close().finally(release)
  return result!
}
