import { z } from 'zod'
import type { Dialogue, Outcome } from '../agent/dialogue.ts'
import type { McpEndpoint } from '../agent/seam.ts'
import { QualityLoopError } from '../base/error.ts'
import { oneLine } from '../base/text.ts'
import type { SavedRoom } from '../record/store.ts'
import { briefing, type Leads } from './briefing.ts'
import { quoteCheck } from './quotes.ts'
import { reportSchema } from './report.ts'
import type { Operator } from './seat.ts'
import { verifyReport, type Review } from './verify.ts'

/** An operator that gave no usable report. */
export class ReviewFailed extends QualityLoopError {
  readonly outcome: Outcome

  constructor(outcome: Outcome) {
    const cause =
      outcome.kind === 'finished' ? `It gave no report, and said: "${oneLine(outcome.reply)}"` : outcome.reason
    super('review-failed', `The operator's review failed. ${cause.replace(/\w$/, '$&.')}`)
    this.outcome = outcome
  }
}

/** Starts an operator over a record's folder and the surface. It can start while the room still runs. */
export function startReviewer(
  operator: Operator,
  folders: { record: string; surface: string },
  mcp?: Record<string, McpEndpoint>,
): Promise<Dialogue> {
  return operator.start({ brief: 'operator', output: reportSchema, readable: [folders.record, folders.surface], mcp })
}

/**
 * Has a started operator judge a room. A bad report goes back once; what is still wrong is then marked.
 * `refresh` gives the room again, with whatever the operator has since seen for itself.
 */
export async function review(
  reviewer: Dialogue,
  room: SavedRoom,
  leads: Leads,
  refresh = (): SavedRoom => room,
): Promise<Review> {
  const ask = async (message: string): Promise<{ outcome: Outcome; review?: Review; faults: string[] }> => {
    const outcome = await reviewer.say(message)
    if (outcome.kind !== 'finished') return { outcome, faults: [] }
    if (outcome.output === undefined) return { outcome, faults: ['You did not call the structured-output tool.'] }
    const report = reportSchema.safeParse(outcome.output)
    if (!report.success) return { outcome, faults: [z.prettifyError(report.error)] }
    const now = refresh()
    return { outcome, ...(await verifyReport(report.data, now.record, quoteCheck(now), leads.signals)) }
  }
  const first = await ask(await briefing(room, leads))
  const second = first.faults.length > 0 ? await ask(correction(first.faults)) : first
  const result = second.review ?? first.review
  if (!result || second.outcome.kind === 'cancelled') throw new ReviewFailed(second.outcome)
  return result
}

function correction(faults: string[]): string {
  const list = faults.map((fault) => `- ${fault}`).join('\n')
  return `Code checked your report and found these faults:\n\n${list}\n\nSend the whole report again, corrected. Withdraw what the record does not support.`
}
