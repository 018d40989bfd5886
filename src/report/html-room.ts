// What report.html carries of one room's record.
import { readFile, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { readText } from '../base/disk.ts'
import type { Mask } from '../base/mask.ts'
import { isInside } from '../base/paths.ts'
import { oneLine } from '../base/text.ts'
import type { Finding } from '../findings/published.ts'
import { placeOf } from '../findings/select.ts'
import { changeText } from '../operator/quotes.ts'
import type { Evidence, RoomRecord } from '../record/schema.ts'
import { surfaceDir, type SavedRoom } from '../record/store.ts'
import { excerpt } from './excerpt.ts'
import { printable } from './plain.ts'

/** One thing that a room did, said or left. */
export interface Entry {
  /** As evidence names it, such as `step:3`. */
  source: string
  label: string
  /** The command, path or name. */
  subject?: string
  text: string
  outcome?: string
  isDiff?: boolean
  /** A data URL. */
  picture?: string
  /** Milliseconds since the first message. */
  span?: [number, number]
  nested?: boolean
}

export interface Source {
  file: string
  /** The number of the first of `lines`. */
  from: number
  lines: string[]
  line?: number
}

export interface RoomDetail extends Pick<RoomRecord, 'durationMs' | 'ending' | 'pageEvents' | 'withheld'> {
  sandbox: string
  timeline: Entry[]
  files: Entry[]
  observations: Entry[]
  /** The lines that a finding points to, as this room had them, by the finding's id. */
  sources: Record<string, Source>
}

/** What of a room may go into the page. */
interface Allowance {
  mask: Mask
  characters: number
  /** Shared by all rooms, and used up as pictures go in. */
  pictures: { bytes: number }
}

const [LEAST_TEXT, MOST_TEXT] = [120, 20_000]
const LINES_AROUND = 15
const MOST_LINE = 500
const MOST_SUBJECT = 200
const MOST_PAGE_EVENTS = 500

/** Long texts are cut to the allowance, but never where `evidence` quotes them. */
export async function roomDetail(
  room: SavedRoom,
  findings: Finding[],
  evidence: Evidence[],
  allowance: Allowance,
): Promise<RoomDetail> {
  const { durationMs, ending, pageEvents, withheld, sandbox, changes, observations } = room.record
  const timeline = timelineOf(room.record)
  const share = allowance.characters / (timeline.length + changes.length + observations.length)
  const most = Math.min(MOST_TEXT, Math.max(LEAST_TEXT, Math.floor(share)))
  const fit = (entry: Entry): Entry => {
    const kind = entry.source.startsWith('file:') ? 'file:' : entry.source
    const quotes = evidence.filter(({ source }) => source.startsWith(kind)).map(({ quote }) => printable(quote))
    return { ...entry, text: excerpt(printable(entry.text), most, quotes) }
  }
  const [files, seen, sources]: [Entry[], Entry[], RoomDetail['sources']] = [[], [], {}]
  for (const change of changes) {
    const { path, form, bytes, diff, saved } = change
    const quoted = evidence.some(({ source }) => source.endsWith(path.replace(/^~/, '')))
    const text = (quoted ? undefined : diff) ?? (await changeText(room, change)) ?? `${form}, ${bytes} bytes`
    const picture = await embed(room, saved, allowance)
    files.push(fit({ source: `file:${path}`, label: change.change, subject: path, text, isDiff: !!diff, picture }))
  }
  for (const source of new Set(evidence.map((quoted) => quoted.source))) {
    const file = /^file:(.*)/.exec(source)?.[1]
    const text = file && !files.some((entry) => entry.source === source) && (await surfaceText(room, file, allowance))
    if (text) files.push(fit({ source, label: 'given', subject: file, text }))
  }
  for (const { source, name, action, text, picture } of observations) {
    const subject = `${name}: ${action}`
    seen.push(fit({ source, label: source, subject, text, picture: await embed(room, picture, allowance) }))
  }
  for (const { id, where } of findings) {
    const source = await sourceAt(room, where, allowance)
    if (source) sources[id] = source
  }
  const rest = { durationMs, ending, pageEvents: pageEvents.slice(0, MOST_PAGE_EVENTS), withheld }
  return { ...rest, sandbox: sandbox.backend, timeline: timeline.map(fit), files, observations: seen, sources }
}

function timelineOf({ scenario, steps, messages, reply }: RoomRecord): Entry[] {
  const said = messages
    .filter(({ from, text }) => text !== (from === 'user' ? scenario.prompt : reply))
    .map(({ from, text, afterStep }) => ({
      at: afterStep + 0.5,
      entry: { source: from === 'agent' ? 'reply' : from, label: `The ${from} said`, text },
    }))
  const done = steps.map((step) => {
    const { n, tool, kind, target, output, outcome, startMs, endMs, parent } = step
    const call = ['shell', 'read', 'skill'].includes(kind) && target ? target : JSON.stringify(step.input)
    const subject = oneLine(call, MOST_SUBJECT)
    const text = subject === call ? output : `${call}\n--- result\n${output}`
    const entry: Entry = { source: `step:${n}`, label: `${n}. ${tool}`, subject, text, outcome }
    return { at: n, entry: { ...entry, span: [startMs, endMs], nested: parent !== undefined } satisfies Entry }
  })
  return [
    { source: 'prompt', label: 'Prompt', text: scenario.prompt },
    ...[...done, ...said].sort((a, b) => a.at - b.at).map(({ entry }) => entry),
    ...(reply ? [{ source: 'reply', label: 'Reply', text: reply }] : []),
  ]
}

// Only from the run's copy of the surface: the path is a model's word, and must not pull in any other file.
async function surfaceText(room: SavedRoom, file: string, { mask }: Allowance): Promise<string | undefined> {
  const path = join(surfaceDir(room), file)
  return isInside(path, surfaceDir(room)) ? readText(path).then(mask, () => undefined) : undefined
}

async function sourceAt(room: SavedRoom, where: string, allowance: Allowance): Promise<Source | undefined> {
  const place = placeOf(where)
  const text = place && (await surfaceText(room, place.file, allowance))
  if (!place || !text) return undefined
  const from = Math.max(1, (place.line ?? 1) - LINES_AROUND)
  const lines = printable(text)
    .trimEnd()
    .split('\n')
    .slice(from - 1, from + 2 * LINES_AROUND)
  return { ...place, from, lines: lines.map((line) => line.slice(0, MOST_LINE)) }
}

async function embed(
  { dir }: SavedRoom,
  file: string | undefined,
  { pictures }: Allowance,
): Promise<string | undefined> {
  if (!file?.endsWith('.png')) return undefined
  const size = (await stat(join(dir, file)).catch(() => undefined))?.size ?? Infinity
  if (size > pictures.bytes) return undefined
  pictures.bytes -= size
  return `data:image/png;base64,${await readFile(join(dir, file), 'base64')}`
}
