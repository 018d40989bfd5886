import { cp } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { openDialogue, type Dialogue, type Outcome } from '../../agent/dialogue.ts'
import { loadAgent } from '../../agent/registry.ts'
import type { Agent, McpEndpoint } from '../../agent/seam.ts'
import { readText } from '../../base/disk.ts'
import { ifMissing } from '../../base/error.ts'
import { packageFile } from '../../base/paths.ts'
import { dollars, oneLine } from '../../base/text.ts'
import type { Step } from '../../record/schema.ts'
import type { Mount } from '../../sandbox/seam.ts'
import type { Run } from '../run.ts'
import { roleOf, type Role } from '../settings.ts'
import { Stop } from '../state.ts'
import type { Cell } from '../workshop.ts'
import { pointedAt } from './prompt.ts'

export interface Question<T> {
  role: Role
  /** The name of its brief in `assets/fix/`. */
  brief: string
  /** Where its prompt, steps and answer are kept in the run's folder, without the ending. */
  file: string
  prompt: string
  answer: z.ZodType<T>
  /** What is wrong with an answer that fits the schema, if anything. */
  fault?(answer: T): string | undefined
  mcp?: Record<string, McpEndpoint>
  onStep?(step: Step): void
}

interface Seat {
  agent: Agent
  cell: Cell
  /** Collects the agent's own stream. */
  raw: string[]
}

/** The agent ran out of turns or time. What it wrote may still be of use. */
export class Unfinished extends Stop {}

const MOST_TURNS = 200
const AGENT_MS = 60 * 60_000
const MOST_CORRECTIONS = 2
/** The rest of the budget is held back to verify what was built. */
const BUILDING_SHARE = 0.9

export function isOutOfMoney({ state, settings }: Run, role: Role): boolean {
  return state.costUsd >= settings.budget * (role === 'verifier' ? 1 : BUILDING_SHARE)
}

export function outOfMoney({ settings }: Run): Stop {
  return new Stop('budget', `The budget of ${dollars(settings.budget)} is used up. Raise it with --budget.`)
}

/** Puts one question to a fresh agent in the tree. Anything but a well-formed answer stops the run, resumably. */
export async function ask<T>(run: Run, question: Question<T>): Promise<T> {
  const { role, file, prompt } = question
  // Finished work is always shown to the verifier, which may then make the one call that gives its verdict.
  if (role !== 'verifier' && isOutOfMoney(run, role)) throw outOfMoney(run)
  run.show(role)
  await run.write(`${file}.prompt.md`, prompt)
  const agent = await loadAgent(roleOf(run.settings, role, run.project?.config).agent)
  const mounts = ((await agent.programFiles?.(run.host)) ?? []).map((path): Mount => ({ path, access: 'read' }))
  return run.workshop.inCell({ access: role === 'builder' ? 'write' : 'read', mounts }, async (cell) => {
    for (const path of pointedAt(prompt))
      await cp(join(run.dir, path), join(cell.home, 'records', path)).catch(ifMissing)
    const raw: string[] = []
    const dialogue = await seat(run, question, { agent, cell, raw })
    try {
      const answer = await converse(run, dialogue, question)
      await run.write(`${file}.json`, JSON.stringify(answer, null, 2))
      return answer
    } finally {
      await dialogue.close()
      const { steps, messages } = dialogue.transcript
      await run.save({ scripted: run.state.scripted || dialogue.scripted })
      await run.write(`${file}.transcript.json`, JSON.stringify({ version: 1, messages, steps }, null, 2))
      if (run.settings.context === 'log') await run.write(`${file}.stream.jsonl`, raw.join('\n'))
    }
  })
}

async function seat<T>(run: Run, question: Question<T>, { agent, cell, raw }: Seat): Promise<Dialogue> {
  const { role, mcp = {} } = question
  const { model } = roleOf(run.settings, role, run.project?.config)
  const { $schema: _draft, ...output } = z.toJSONSchema(question.answer, { target: 'draft-7', io: 'input' })
  const brief = await readText(packageFile(`assets/fix/${question.brief}.md`))
  if (run.settings.context === 'log') await run.write(`${question.file}.system.md`, brief)
  const folders = [run.workshop.tree.dir, cell.home]
  const access = role === 'builder' ? { readable: [], writable: folders } : { readable: folders, writable: [] }
  const { run: _, ...place } = cell
  const workplace = { ...place, ...access, mcp, shell: role === 'builder' || role === 'verifier' }
  const system = role === 'builder' ? { append: brief } : { replace: brief }
  const money = new AbortController()
  const checkMoney = (): void => void (isOutOfMoney(run, role) && money.abort(outOfMoney(run)))
  return openDialogue(
    agent,
    { ...run.host, workplace, model, system, output, maxTurns: MOST_TURNS },
    {
      timeoutMs: AGENT_MS,
      signal: AbortSignal.any([run.signal, money.signal]),
      onSpend: run.spend,
      onNote: run.note,
      onRaw: (line) => run.settings.context === 'log' && raw.push(line),
      // An answer is no step, so the call that ends the work is never cut off by its own cost.
      onStep(step) {
        run.show(`${role}: ${step.tool} ${oneLine(step.target, 60)}`)
        question.onStep?.(step)
        checkMoney()
      },
    },
  )
}

async function converse<T>(run: Run, dialogue: Dialogue, { role, prompt, answer, fault }: Question<T>): Promise<T> {
  let message = prompt
  for (let corrections = 0; ; corrections++) {
    const outcome = await dialogue.say(message)
    run.signal.throwIfAborted()
    if (outcome.kind !== 'finished') throw stopFor(run, role, outcome)
    const parsed = answer.safeParse(outcome.output)
    const malformed =
      outcome.output === undefined ? 'There was no structured output.' : parsed.error && z.prettifyError(parsed.error)
    const wrong = parsed.success ? fault?.(parsed.data) : malformed
    if (parsed.success && !wrong) return parsed.data
    if (corrections === MOST_CORRECTIONS) throw new Stop('error', `The ${role} gave no usable answer. ${wrong}`)
    if (isOutOfMoney(run, role)) throw outOfMoney(run)
    message = `${wrong}\nAnswer again, with one call to the structured-output tool.`
  }
}

function stopFor(run: Run, role: Role, outcome: Exclude<Outcome, { kind: 'finished' }>): Stop {
  if (outcome.kind === 'cancelled') return outOfMoney(run)
  const reason = `The ${role} did not finish. ${outcome.reason}`
  if (outcome.kind === 'turn-limit' || outcome.kind === 'time-limit') return new Unfinished('error', reason)
  return new Stop(outcome.kind === 'broken' && outcome.cause === 'rate-limit' ? 'interrupted' : 'error', reason)
}
