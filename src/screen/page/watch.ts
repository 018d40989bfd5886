import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { setTimeout } from 'node:timers/promises'
import type { WebSocket } from 'ws'
import { z } from 'zod'
import { PAGE_EVENTS } from '../../scenario/schema.ts'
import type { EventLog } from './events.ts'
import { watcher } from './watcher.ts'

export const WATCH_PATH = '/.watch/'
const PATIENCE_MS = 5000

const reportSchema = z.object({
  type: z.enum(PAGE_EVENTS),
  target: z.string(),
  value: z.string().optional(),
  fields: z.array(z.tuple([z.string(), z.string()])).optional(),
  passwords: z.array(z.string()),
})

/** Puts the watcher into pages and hears it. Each load gets a ticket for one socket, so a ticket seen later is useless. */
export class Watch {
  readonly #log: EventLog
  readonly #tickets = new Map<string, { screen: string; used: Promise<void>; use(): void }>()
  readonly #sockets = new Set<WebSocket>()

  constructor(log: EventLog) {
    this.#log = log
  }

  /** The page with the watcher as its first script. Bytes stay as they are, whatever the page's encoding. */
  inject(html: Buffer, screen: string, host: string): Buffer {
    const path = WATCH_PATH + randomUUID()
    let use = (): void => {}
    const used = new Promise<void>((resolve) => (use = resolve))
    this.#tickets.set(path, { screen, used, use })
    // The second script holds the page back until the socket is open, so that a quick click and leave is not lost.
    const scripts = `<script>(${watcher})("ws://${host}${path}")</script><script src="${path}"></script>`
    const preamble = /^(?:\xEF\xBB\xBF)?(?:\s|<!--.*?-->)*(?:<!doctype[^>]*>)?/is.exec(html.toString('latin1'))
    const at = preamble?.[0].length ?? 0
    return Buffer.concat([html.subarray(0, at), Buffer.from(scripts), html.subarray(at)])
  }

  /** The second script's text, once its page is being heard. */
  async release(path: string): Promise<string> {
    const ticket = this.#tickets.get(path)
    if (ticket) await Promise.race([ticket.used, setTimeout(PATIENCE_MS, undefined, { ref: false })])
    return 'document.currentScript.remove()'
  }

  /** What to do with a socket that shows this ticket, if it is still good. */
  admit(path: string): ((socket: WebSocket) => void) | undefined {
    const ticket = this.#tickets.get(path)
    if (!ticket) return undefined
    this.#tickets.delete(path)
    return (socket) => {
      this.#sockets.add(socket)
      socket.on('close', () => {
        this.#sockets.delete(socket)
        socket.emit('caught-up')
      })
      socket.on('message', (data) => this.#hear(socket, ticket.screen, String(data)))
      ticket.use()
    }
  }

  /** Resolves once everything that the pages have sent so far is in the log. A frozen page is not waited for long. */
  async catchUp(): Promise<void> {
    const signal = AbortSignal.timeout(PATIENCE_MS)
    await Promise.allSettled(
      Array.from(this.#sockets, (socket) => {
        socket.send('')
        return once(socket, 'caught-up', { signal })
      }),
    )
  }

  #hear(socket: WebSocket, screen: string, text: string): void {
    if (text === '{"caughtUp":true}') return void socket.emit('caught-up')
    try {
      const { passwords, ...happening } = reportSchema.parse(JSON.parse(text))
      for (const password of passwords) this.#log.addPassword(password)
      this.#log.add({ screen, ...happening })
    } catch {
      socket.terminate()
    }
  }
}
