import type { z } from 'zod'
import { QualityLoopError } from '../base/error.ts'
import { complaints, describeComplaint } from '../base/validate.ts'
import { Anchor, type Config } from '../config/resolve.ts'
import { fixSettingsSchema, type RoleSettings } from '../config/schema.ts'

export type Settings = z.output<typeof fixSettingsSchema>
export type Flags = z.input<typeof fixSettingsSchema>

export const ROLES = ['recon', 'planner', 'builder', 'verifier'] as const
export type Role = (typeof ROLES)[number]

/** Flags over the config's `fix` key. Lists of paths and hosts add up, so a flag never lifts a protection. */
export function mergeFlags(under: Flags, over: Flags): Flags {
  const merged = { ...under, ...over }
  for (const key of ['protect', 'allow', 'network', 'paths'] as const) {
    merged[key] = [...new Set([...(under[key] ?? []), ...(over[key] ?? [])])]
  }
  const general = { agent: over.agent, model: over.model }
  for (const role of ROLES) merged[role] = overlay(overlay(under[role], general), over[role])
  return merged
}

/** A model's name belongs to its agent, so it does not carry over to another. */
function overlay(under: RoleSettings = {}, over: RoleSettings = {}): RoleSettings {
  const isOther = over.agent && under.agent && over.agent !== under.agent
  return { agent: over.agent ?? under.agent, model: over.model ?? (isOther ? undefined : under.model) }
}

export function resolveSettings(flags: Flags, root: string, config: Config | undefined): Settings {
  const parsed = fixSettingsSchema.safeParse(mergeFlags(config?.fix ?? {}, flags))
  if (!parsed.success) {
    throw new QualityLoopError('bad-option', complaints(parsed.error.issues).map(describeComplaint).join('\n'))
  }
  return { ...parsed.data, paths: parsed.data.paths.map(new Anchor(root).path) }
}

/** With none named, a role has the agent that the project's rooms have, since that one is known to be set up. */
export function roleOf(
  settings: Settings,
  role: Role,
  config: Config | undefined,
): RoleSettings & Pick<Config['room'], 'agent'> {
  const { agent: named, model } = overlay(settings, settings[role])
  if (named) return { agent: named, model }
  const { agent = 'claude', model: roomModel } = config?.room ?? {}
  // The built-in agent has no model of its own.
  return { agent, model: model ?? (agent === 'builtin' ? roomModel : undefined) }
}
