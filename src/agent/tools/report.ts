import { z } from 'zod'
import type { ToolSpec } from './tool.ts'

export const REPORT_TOOL = 'submit_report'
const MOST_TRIES = 5
/** By their JSON. Every review of a run has the same one. */
const schemas = new Map<string, z.ZodType>()

/** The tool that takes an agent's structured output. */
export class ReportDesk {
  readonly spec: ToolSpec
  readonly #schema: z.ZodType
  #tries = 0
  #output: unknown

  constructor(inputSchema: Record<string, unknown>) {
    this.spec = { name: REPORT_TOOL, description: 'Hands in your answer, and ends your turn.', inputSchema }
    const key = JSON.stringify(inputSchema)
    this.#schema = schemas.get(key) ?? z.fromJSONSchema(inputSchema)
    schemas.set(key, this.#schema)
  }

  /** A report was taken, or so many were turned down that another try is pointless. */
  get isClosed(): boolean {
    return this.#output !== undefined || this.#tries >= MOST_TRIES
  }

  /** Gives what is wrong with a report, for the model to mend. */
  submit(report: unknown): string | undefined {
    this.#tries += 1
    const { error } = this.#schema.safeParse(report)
    if (error) return `The report does not fit its schema. Mend it and submit it again.\n${z.prettifyError(error)}`
    this.#output = report
    return undefined
  }

  /** The turn's report, if there is one. The desk is then ready for the next turn. */
  collect(): unknown {
    const output = this.#output
    this.#output = undefined
    this.#tries = 0
    return output
  }
}
