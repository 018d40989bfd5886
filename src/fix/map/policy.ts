import type { CONTEXT_POLICIES } from '../../config/fix.ts'

export type ContextPolicy = (typeof CONTEXT_POLICIES)[number]

/** How much of a file is sent, from most to least. One that does not fit goes in the next form. */
export const FORMS = ['whole', 'skeleton', 'signatures'] as const
export type Form = (typeof FORMS)[number]

export interface Policy {
  /** The files that are changing, or that the step names. */
  focus: Form
  neighbours?: Form
  /** Every source file, in the part that is the same for every step. */
  all?: Form
  /** The share of the budget for that part. It is fixed, so that the part cannot vary with the step. */
  stableShare: number
}

const balanced: Policy = { focus: 'whole', neighbours: 'skeleton', stableShare: 0.3 }

export const POLICIES: Record<ContextPolicy, Policy> = {
  balanced,
  skeletons: { focus: 'skeleton', neighbours: 'skeleton', stableShare: 0.3 },
  cache: { focus: 'whole', all: 'signatures', stableShare: 0.7 },
  minimal: { focus: 'signatures', stableShare: 0.3 },
  log: balanced,
}

/** Errs on the high side for source code; `npm run bench -- map` compares it with a real tokenizer. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 3.5)
}
