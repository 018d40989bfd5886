import { createLogUpdate } from 'log-update'
import picocolors from 'picocolors'
import { count, dollars, oneLine } from '../base/text.ts'
import type { RoomResult } from '../findings/schema.ts'
import type { RunEvent } from '../run/run.ts'
import { plain } from './plain.ts'

export interface Display {
  color: boolean
  width: number
  /** Lines can be redrawn. A CI log or a pipe gets one line an event. */
  live: boolean
}

export function displayOf(stream: NodeJS.WriteStream): Display {
  const { CI, TERM, NO_COLOR, FORCE_COLOR } = process.env
  const isTerminal = stream.isTTY === true && TERM !== 'dumb'
  const color = !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== '0' : isTerminal)
  return { color, live: isTerminal && !CI, width: stream.columns || 100 }
}

const FRAME_MS = 100
const MOST_ROWS = 16

/** Shows each room as it goes. */
export class LiveView {
  readonly #stream: NodeJS.WriteStream
  readonly #display: Display
  readonly #colors: ReturnType<typeof picocolors.createColors>
  readonly #board: ReturnType<typeof createLogUpdate>
  readonly #active = new Map<string, Extract<RunEvent, { type: 'progress' }>>()
  readonly #totals = { booked: 0, done: 0, spentUsd: 0 }
  #frame?: NodeJS.Timeout

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream
    this.#display = displayOf(stream)
    this.#colors = picocolors.createColors(this.#display.color)
    // Hiding the cursor would install signal handlers that end the process before files are put back.
    this.#board = createLogUpdate(stream, { showCursor: true })
  }

  readonly show = (event: RunEvent): void => {
    if (event.type === 'booked') this.#totals.booked++
    if (event.type === 'progress') {
      const starts = event.phase === 'running' && this.#active.get(event.label)?.phase !== 'running'
      if (starts && !this.#display.live) this.#print(this.#colors.dim(`  ${plain(event.label)}  started`))
      this.#active.set(event.label, event)
    }
    if (event.type === 'done') {
      this.#active.delete(event.label)
      this.#totals.done++
      this.#totals.spentUsd += event.result?.costUsd ?? 0
      if (event.result) this.#print(`  ${plain(event.label)}  ${this.#outcome(event.result)}`)
    }
    if (this.#display.live) this.#frame ??= setTimeout(() => this.#draw(), FRAME_MS).unref()
  }

  close(): void {
    clearTimeout(this.#frame)
    if (this.#display.live) this.#board.clear()
  }

  #print(text: string): void {
    if (this.#display.live) this.#board.clear()
    this.#stream.write(`${text}\n`)
  }

  #draw(): void {
    this.#frame = undefined
    const active = [...this.#active.values()]
    const rows = active.slice(0, Math.min(MOST_ROWS, (this.#stream.rows || 24) - 3)).map((room) => {
      const doing = room.phase === 'running' && room.steps > 0 ? `step ${room.steps}: ${room.doing}` : room.phase
      return `  ${oneLine(plain(`${room.label} · ${doing}`), this.#display.width - 3)}`
    })
    const { booked, done, spentUsd } = this.#totals
    const spent = active.reduce((sum, { costUsd }) => sum + costUsd, spentUsd)
    this.#board(
      this.#colors.dim([...rows, `  ${done} of ${count(booked, 'room')} done · ${dollars(spent)}`].join('\n')),
    )
  }

  #outcome({ status, reason, reused, sightings, costUsd, durationMs }: RoomResult): string {
    const { dim, yellow } = this.#colors
    if (status === 'breached') return yellow('breached')
    if (status === 'not-measured') return `${yellow('not measured')} ${dim(`· ${oneLine(plain(reason ?? ''), 60)}`)}`
    const how = !reused
      ? `${(durationMs / 1000).toFixed(1)} s`
      : reused.reviewed
        ? 'the saved record was reviewed again'
        : 'reused, since its inputs are unchanged'
    return `${count(sightings.length, 'finding')} ${dim(`· ${how} · ${dollars(costUsd)}`)}`
  }
}
