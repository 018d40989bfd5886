// The `fix` key of the config. Each flag of `quality-loop fix` takes the place of the setting of its name.
import { z } from 'zod'
import { text, texts, variables } from './parts.ts'

export const CONTEXT_POLICIES = ['balanced', 'skeletons', 'cache', 'minimal', 'log'] as const
const FIX_MODES = ['general', 'security', 'performance', 'reliability', 'data', 'architecture'] as const

export const fixKeys = {
  gate: texts.optional(),
  setup: text.optional(),
  protect: texts.default([]),
  /** Tests and runner settings that the task is allowed to change or remove. */
  allow: texts.default([]),
  /** Hosts that the builder, the set-up and the gates may reach. */
  network: texts.default([]),
  /** More folders to show in the sandbox, read-only. */
  paths: texts.default([]),
  env: variables.default({}),
  mode: z.enum(FIX_MODES).default('general'),
  context: z.enum(CONTEXT_POLICIES).default('balanced'),
  contextTokens: z.int().min(0).max(1_000_000).default(12_000),
  /** By default three for each step, and at least ten. */
  maxIterations: z.int().min(1).max(10_000).optional(),
  budget: z.number('expected a finite number of US dollars').positive().default(10),
  /** For the whole run. */
  minutes: z.number().positive().max(10_080).default(120),
}
