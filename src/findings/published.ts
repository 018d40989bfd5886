// findings.json. The published JSON Schema is generated from this file, descriptions included.
import { z } from 'zod'
import { STATUSES } from './names.ts'
import { roomResultSchema, sightingSchema } from './schema.ts'

export const tallySchema = z.object({ rooms: z.int(), of: z.int() })

const rateSchema = tallySchema
  .extend({ low: z.number(), high: z.number() })
  .describe('A count of rooms, and the 95% interval of the rate behind it')
export type Rate = z.infer<typeof rateSchema>

const findingSchema = sightingSchema.extend({
  scenario: z.string(),
  status: z.enum(STATUSES),
  seen: tallySchema.describe('The rooms that showed it, of those that could have, in the run that last judged it'),
  interval: z.object({ low: z.number(), high: z.number() }).describe('The 95% interval of `seen`'),
  group: z.string().describe('Shared by findings that have one cause'),
  room: z.string().describe('The folder of the room that the evidence comes from, relative to the output folder'),
  run: z.string().describe('The run that last judged it'),
  since: z.string().describe('The run that gave it this status'),
  stale: z.boolean().describe("The scenario's inputs have changed since it was last judged"),
  toSettle: z
    .object({ clean: z.int(), needed: z.int() })
    .optional()
    .describe('For `not-seen`: the clean rooms on the current inputs, and how many make it `gone`'),
  dismissed: z.string().optional().describe('The reason given for dismissing it'),
})
export type Finding = z.infer<typeof findingSchema>

const roomSchema = roomResultSchema.omit({ version: true, sightings: true }).extend({
  run: z.string(),
  stale: z.boolean(),
  findings: z.array(z.string()).describe('The ids of the findings that it showed'),
})
export type ListedRoom = z.infer<typeof roomSchema>

export const scoreSchema = z.object({
  agent: z.string(),
  model: z.string().nullable(),
  met: rateSchema.describe(
    'Rooms that met every criterion, or with no operator every check. A room that left this unclear is not counted',
  ),
  costUsd: z.number(),
  lift: z
    .object({ product: rateSchema, baseline: rateSchema, value: z.number(), low: z.number(), high: z.number() })
    .optional()
    .describe('The share of rooms that met every criterion with the product, less the share without it'),
})
export type Score = z.infer<typeof scoreSchema>

const numbersSchema = z.object({
  scenarios: z.array(
    scoreSchema.extend({
      scenario: z.string(),
      criteria: z.array(z.object({ ref: z.string(), text: z.string(), met: rateSchema, unclear: z.int() })),
    }),
  ),
  agents: z.array(scoreSchema.omit({ lift: true })).describe('Each agent and model, over all scenarios'),
  triggers: z
    .array(z.object({ skill: z.string(), wanted: rateSchema, unwanted: rateSchema }))
    .describe('How often a skill was opened where it should be, and where it should not'),
})
export type Numbers = z.infer<typeof numbersSchema>

const touchedSchema = z.object({ of: z.int(), untouched: z.array(z.string()) })

export const runPointSchema = z.object({
  run: z.string(),
  startedAt: z.string(),
  costUsd: z.number(),
  rooms: z.int(),
  open: z.record(sightingSchema.shape.severity, z.int()).describe('Open findings in all scenarios after that run'),
})
export type RunPoint = z.infer<typeof runPointSchema>

export const scenarioErrorSchema = z.object({
  scenario: z.string(),
  file: z.string(),
  line: z.int(),
  message: z.string(),
})

export const findingsSchema = z.object({
  version: z.literal(1),
  run: z.string(),
  revision: z.int().describe('Rises with every change to the history'),
  startedAt: z.string(),
  durationMs: z.number(),
  scripted: z.boolean().describe('The scripted model answered, so this says nothing about a real one'),
  model: z.literal('scripted model').optional().describe('The same, in words'),
  costUsd: z.number().describe('What this run spent'),
  notes: z.array(z.string()),
  errors: z.array(scenarioErrorSchema).describe('Scenario files that did not load'),
  findings: z.array(findingSchema).describe('Most severe first; one entry for each scenario that showed a finding'),
  rooms: z.array(roomSchema),
  toConfirm: z
    .object({ rooms: z.int(), costUsd: z.number().optional() })
    .describe('The rooms that would settle every `not-seen` finding, and their likely cost'),
  numbers: numbersSchema,
  coverage: z.object({ files: touchedSchema, tools: touchedSchema, tokens: z.int().describe('An estimate') }),
  trend: z.array(runPointSchema).describe('Recent runs, oldest first'),
})
export type Findings = z.infer<typeof findingsSchema>
