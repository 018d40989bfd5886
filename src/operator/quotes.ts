import { join } from 'node:path'
import stripAnsi from 'strip-ansi'
import { readText } from '../base/disk.ts'
import { ifMissing } from '../base/error.ts'
import { isInside } from '../base/paths.ts'
import { stringsIn } from '../base/text.ts'
import type { Evidence, FileChange, Step } from '../record/schema.ts'
import { surfaceDir, type SavedRoom } from '../record/store.ts'

/** Says what is wrong with a piece of evidence, or nothing when its quote stands in its source. */
export type QuoteCheck = (evidence: Evidence) => Promise<string | undefined>

export function quoteCheck(room: SavedRoom): QuoteCheck {
  const texts = new Map<string, Promise<string | undefined>>()
  return async ({ source, quote }) => {
    if (!texts.has(source))
      texts.set(
        source,
        sourceText(room, source.trim()).then((text) => text && normal(text)),
      )
    const text = await texts.get(source)
    if (text === undefined) return `there is no source "${source}" with text to quote`
    const words = normal(quote)
    return words && text.includes(words) ? undefined : `${JSON.stringify(quote)} is not in ${source}`
  }
}

// Wrapping and colour are not part of what was said.
function normal(text: string): string {
  return stripAnsi(text).normalize().replace(/\s+/g, ' ').trim()
}

async function sourceText(room: SavedRoom, source: string): Promise<string | undefined> {
  const { steps, messages, reply, changes, observations, given } = room.record
  if (source === 'reply') return [...messages.filter((m) => m.from === 'agent').map((m) => m.text), reply].join('\n')
  if (source.startsWith('step:')) {
    const step = steps[Number(source.slice('step:'.length)) - 1]
    return step && [stepText(step), ...stringsIn(step.input), JSON.stringify(step.input)].join('\n')
  }
  if (!source.startsWith('file:')) return observations.find((seen) => seen.source === source)?.text
  const path = source.slice('file:'.length).replace(`${given.work}/`, '').replace(given.home, '~').replace(/^\.\//, '')
  const change = changes.find((candidate) => candidate.path === path)
  if (change) return changeText(room, change)
  const inSurface = join(surfaceDir(room), path)
  return isInside(inSurface, surfaceDir(room)) ? readText(inSurface).catch(() => undefined) : undefined
}

/** A call and its result, as the operator reads and quotes them. */
export function stepText(step: Step): string {
  return `${callText(step)}\n--- result\n${step.output}`
}

export function callText({ tool, kind, target, input }: Step): string {
  return kind === 'shell' && target ? `${tool}: ${target}` : `${tool} ${JSON.stringify(input)}`
}

export async function changeText({ dir }: SavedRoom, change: FileChange): Promise<string | undefined> {
  if (change.form === 'binary') return undefined
  const saved = change.saved && (await readText(join(dir, change.saved)).catch(ifMissing))
  return [change.diff, saved, change.note].filter(Boolean).join('\n')
}
