import { QualityLoopError } from '../base/error.ts'
import { suggestion } from '../base/suggest.ts'
import type { Agent } from './seam.ts'

const AGENTS = new Map<string, () => Promise<Agent>>([
  ['claude', async () => (await import('./claude/index.ts')).claude],
  ['codex', async () => (await import('./codex/index.ts')).codex],
  ['builtin', async () => (await import('./builtin/index.ts')).builtin],
])

/** The agent that a setting names, or the user's own. */
export async function loadAgent(agent: string | Agent): Promise<Agent> {
  if (typeof agent !== 'string') return agent
  const load = AGENTS.get(agent)
  if (!load)
    throw new QualityLoopError('unknown-agent', `Unknown agent "${agent}". ${suggestion(agent, [...AGENTS.keys()])}`)
  return load()
}

export function agentName(agent: string | Agent): string {
  return typeof agent === 'string' ? agent : agent.name
}
