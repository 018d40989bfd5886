import { z } from 'zod'
import { sightingSchema } from '../findings/schema.ts'
import { evidenceSchema } from '../record/schema.ts'

/** What the operator returns. Its brief explains the fields. */
export const reportSchema = z.object({
  summary: z.string(),
  criteria: z.array(
    z.object({
      ref: z.string(),
      result: z.enum(['met', 'unmet', 'unclear']),
      evidence: z.array(evidenceSchema).default([]),
    }),
  ),
  findings: z.array(sightingSchema.omit({ by: true, verified: true, secondOpinion: true })),
})
export type Report = z.infer<typeof reportSchema>
