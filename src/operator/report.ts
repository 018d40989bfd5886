import { z } from 'zod'
import { SEVERITIES } from '../base/severity.ts'
import { KINDS } from '../findings/names.ts'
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
  findings: z.array(
    z.object({
      id: z.string(),
      severity: z.enum(SEVERITIES),
      kind: z.enum(KINDS),
      title: z.string(),
      criterion: z.string().optional(),
      evidence: z.array(evidenceSchema),
      where: z.string(),
      confirm: z.string(),
      detail: z.string().optional(),
    }),
  ),
})
export type Report = z.infer<typeof reportSchema>
