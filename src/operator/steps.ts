import { join } from 'node:path'
import { saveText } from '../base/disk.ts'
import { clip } from '../base/text.ts'
import type { Sighting } from '../findings/schema.ts'
import type { Message, Step } from '../record/schema.ts'
import type { SavedRoom } from '../record/store.ts'
import type { Fence } from './briefing.ts'
import { callText, stepText } from './quotes.ts'

// In characters.
const ALL_STEPS = 100_000
const LONGEST_STEP = 6000
const SHORTEST_STEP = 120
const MESSAGE = 1000

/** The numbered steps and what was said between them. Each step that is cut is saved whole, where the cut points. */
export async function describeSteps({ dir, record }: SavedRoom, signals: Sighting[], fence: Fence): Promise<string> {
  const flagged = new Set(signals.flatMap(({ evidence }) => evidence.map(({ source }) => source)).slice(0, 20))
  const share = Math.max(SHORTEST_STEP, Math.min(LONGEST_STEP, Math.floor(ALL_STEPS / record.steps.length)))
  // The Prompt and the reply have sections of their own.
  const prompt = record.messages.find(({ from }) => from === 'user')
  const between = record.messages.filter((message) => message !== prompt && message.text !== record.reply)
  const entries = between.map((message) => ({ at: message.afterStep + 0.5, text: describeMessage(message, share) }))
  for (const step of record.steps) {
    const file = `steps/${step.n}.txt`
    const whole = stepText(step)
    const most = flagged.has(`step:${step.n}`) ? LONGEST_STEP : share
    const text = isSkillText(step)
      ? `${callText(step)}\n--- result: the skill's text`
      : clip(whole, most, `read ${file}`)
    if (whole.length > most) await saveText(join(dir, file), whole)
    entries.push({ at: step.n, text: `${heading(step)}\n${text}` })
  }
  const story = entries.toSorted((a, b) => a.at - b.at).map(({ text }) => text)
  return story.length > 0 ? fence(story.join('\n\n')) : 'None. The room called no tool.'
}

/** It stands under Surface, with line numbers. */
function isSkillText({ kind, outcome }: Step): boolean {
  return kind === 'skill' && outcome === 'ok'
}

function heading({ n, outcome, exit, parent }: Step): string {
  const notes = [outcome, exit ? `exit ${exit}` : '', parent ? `by the subagent of step ${parent}` : '']
  return `step:${n} (${notes.filter(Boolean).join(', ')})`
}

function describeMessage({ from, text }: Message, share: number): string {
  const speaker = { user: 'The user answered', agent: 'The agent said', hook: 'A hook ran' }[from]
  return `${speaker}: ${clip(text, from === 'user' ? LONGEST_STEP : Math.min(MESSAGE, share))}`
}
