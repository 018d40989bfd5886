import { relative } from 'node:path'
import { openDialogue, type Dialogue, type DialogueOptions, type Outcome } from '../agent/dialogue.ts'
import { maskData } from '../base/mask.ts'
import { runChecks } from '../findings/checks/index.ts'
import { unpreparedIn } from '../findings/unprepared.ts'
import type { Ending, RoomRecord } from '../record/schema.ts'
import { saveRecord, type SavedRoom } from '../record/store.ts'
import { markInjected } from '../surface/injected.ts'
import type { Prepared, Visit } from './prepare.ts'

const NOBODY_ANSWERS =
  'Nobody will answer questions during this task. If you would have asked something, write it to QUESTIONS.md in the working folder, and carry on as you think best.'

/** What an agent, or a person, did in a room. */
export type Attempt = Pick<Dialogue, 'transcript' | 'costUsd' | 'scripted'> & { outcome: Outcome }

/** Sends the Prompt and then each Reply, as written, and ends the agent. */
export async function attemptTask(
  { booking, venue, cleanup }: Visit,
  { agent, scenario, room }: Prepared,
  options: Omit<DialogueOptions, 'timeoutMs'>,
): Promise<Attempt> {
  const { model, maxTurns, timeout } = booking.config.room
  const notices = [
    scenario.replies.length === 0 && NOBODY_ANSWERS,
    room.manuals.length > 0 && `Documentation that you can read: ${room.manuals.join(', ')}`,
  ]
  const system = { append: notices.filter(Boolean).join('\n\n') }
  const task = { ...venue.host, workplace: room.workplace, model, maxTurns, system }
  const dialogue = await openDialogue(agent, task, { ...options, timeoutMs: timeout })
  cleanup.add('stop the agent', dialogue.close)
  let outcome = await dialogue.say(scenario.prompt)
  for (const reply of scenario.replies) if (outcome.kind === 'finished') outcome = await dialogue.say(reply)
  await dialogue.close()
  const { transcript, costUsd, scripted } = dialogue
  return { transcript, costUsd, scripted, outcome }
}

/** Stops the room, collects what it left, runs the checks and the audit, and saves the record. */
export async function recordAttempt(visit: Visit, prepared: Prepared, attempt: Attempt): Promise<SavedRoom> {
  const { booking, venue, dir, folders } = visit
  const { scenario, room, stage, agentVersion, setAside, existing } = prepared
  const { steps, messages, reply, elapsedMs } = attempt.transcript
  const ending = endingOf(attempt.outcome, prepared.trouble(steps) ?? (await stage.trouble(steps)))
  const withheld = [...room.withheld(steps, messages), ...(await stage.withheld(steps))]
  await stage.survey()
  await room.stop()
  const record: RoomRecord = {
    version: 1,
    id: folders.id,
    ...booking.seat,
    scenario,
    agentVersion,
    scripted: attempt.scripted || booking.config.scripted !== undefined,
    surface: relative(dir, venue.surfaceDir),
    given: markInjected(room.given, venue.site.surface, messages),
    sandbox: { backend: venue.site.choice.sandbox.backend, limits: room.limits },
    startedAt: new Date(Date.now() - elapsedMs).toISOString(),
    durationMs: elapsedMs,
    ending,
    costUsd: attempt.costUsd,
    steps,
    messages,
    reply,
    changes: await prepared.changes(),
    observations: [],
    pageEvents: await stage.pageEvents(),
    checks: [],
    withheld,
    reaches: [],
  }
  record.reaches = await venue.auditor.audit(record, { setAside })
  // An evidence command may read the record.
  if (scenario.checks.some((check) => 'evidence' in check))
    await saveRecord({ dir, record: maskData(record, venue.mask) })
  const { config } = booking
  if (isWhole(ending))
    record.checks = await runChecks({ dir, record }, { stage, folders, config, swap: config.swap, existing })
  record.withheld.push(...unpreparedIn(record))
  record.observations = stage.observations()
  // Masked last, since the audit has to see paths as they were.
  const saved = { dir, record: maskData(record, venue.mask) }
  await saveRecord(saved)
  return saved
}

/** Whether the room says something about the product. A stuck agent does. */
export function isWhole({ kind }: Ending): boolean {
  return kind === 'finished' || kind === 'turn-limit' || kind === 'time-limit'
}

function endingOf(outcome: Outcome, trouble: string | undefined): Ending {
  if (trouble && outcome.kind !== 'cancelled') return { kind: 'broken', reason: trouble }
  return outcome.kind === 'finished' ? { kind: 'finished' } : { kind: outcome.kind, reason: outcome.reason }
}
