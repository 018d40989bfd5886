import { loadAgent } from '../agent/registry.ts'
import type { Agent } from '../agent/seam.ts'
import { QualityLoopError } from '../base/error.ts'
import { prepareGates, preparePlan } from './prepare.ts'
import { findGates } from './roles/recon.ts'
import type { Run } from './run.ts'
import { ROLES, roleOf } from './settings.ts'

/** What `--dry-run` and `--validate` show. */
export interface Preview {
  agents: string[]
  /** Absent when recon is still to find them. */
  gates?: string[]
  setup?: string
  protected: string[]
  hidden: string[]
  steps?: { title: string; detail: string }[]
  costUsd: number
}

/** Finds each role's agent before anything is spent. */
export async function checkAgents(run: Run): Promise<{ role: string; agent: Agent; model?: string }[]> {
  const seats = await Promise.all(
    ROLES.map(async (role) => {
      const { agent, model } = roleOf(run.settings, role, run.project?.config)
      return { role, agent: await loadAgent(agent), model }
    }),
  )
  for (const agent of new Set(seats.map((seat) => seat.agent))) await agent.locate(run.host)
  return seats
}

/** Recon and the planner are asked, if they would be. Nothing of the project's is run. */
export async function dryRun(run: Run): Promise<Preview> {
  await run.save(await findGates(run))
  await preparePlan(run)
  return previewOf(run)
}

/** Calls no agent. Gates that were given are run at the base. */
export async function validate(run: Run): Promise<Preview> {
  const seats = new Map((await checkAgents(run)).map((seat) => [`${seat.agent.name} ${seat.model}`, seat]))
  for (const { agent, model } of seats.values()) {
    const problem = await agent.signInProblem?.(run.host, model)
    if (problem) throw new QualityLoopError('sign-in', problem)
  }
  if (run.settings.gate) await prepareGates(run)
  return previewOf(run)
}

async function previewOf(run: Run): Promise<Preview> {
  const { gates, setup, hidden, steps, costUsd } = run.state
  const agents = (await checkAgents(run)).map(({ role, agent, model }) =>
    `${role}: ${agent.name} ${model ?? ''}`.trim(),
  )
  const planned = steps?.map(({ title, detail }) => ({ title, detail }))
  return {
    agents,
    gates: gates?.map(({ command }) => command),
    setup,
    protected: run.protections,
    hidden,
    steps: planned,
    costUsd,
  }
}

export function describePreview(preview: Preview): string {
  const lists = {
    Plan: preview.steps?.map(({ title, detail }, index) =>
      `${index + 1}. ${title}\n${detail}`.trim().replaceAll('\n', '\n     '),
    ),
    Gates: preview.gates ?? ['Recon will find them.'],
    'Set-up': [preview.setup ?? 'None: the packages that you have installed are lent read-only.'],
    Protected: [
      ...preview.protected.map((path) => (preview.hidden.includes(path) ? `${path} (hidden too)` : path)),
      "The loop's own state and git history",
    ],
    Agents: preview.agents,
  }
  return Object.entries(lists)
    .flatMap(([title, items]) => (items ? [title, ...items.map((item) => `  ${item}`)] : []))
    .join('\n')
}
