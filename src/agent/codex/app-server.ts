import { createInterface } from 'node:readline'
import stripAnsi from 'strip-ansi'
import { messageOf } from '../../base/error.ts'
import type { Child } from '../../base/process.ts'
import { tailOf } from '../../base/tail.ts'
import { isObject, parseArguments } from '../tools/tool.ts'
import type { Notification, Question } from './protocol.ts'

export interface Listener {
  onLine(line: string): void
  onNotification(notification: Notification): void
  /** Resolves to the answer. */
  onQuestion(question: Question): Promise<unknown>
}

interface Message {
  id?: number
  method?: string
  result?: unknown
  error?: { message: string }
}

/** JSON-RPC with a running `codex app-server`, one message a line. */
export class AppServer {
  /** Resolves, once Codex has ended, to how it did. */
  readonly gone: Promise<string>
  listener?: Listener
  readonly #child: Child
  readonly #waiting = new Map<number, (reply: Message) => void>()
  #lastId = 0

  constructor(child: Child) {
    this.#child = child
    createInterface({ input: child.stdout }).on('line', (line) => this.#hear(line))
    const stderr = tailOf([child.stderr])
    this.gone = child.exited.then(({ how }) =>
      `Codex ${how}. ${stripAnsi(stderr()).replace(/^WARNING: proceeding.*\n?/, '')}`.trim(),
    )
  }

  async request<Result>(method: string, params: unknown): Promise<Result> {
    const id = ++this.#lastId
    const replied = new Promise<Message>((resolve) => this.#waiting.set(id, resolve))
    this.#write({ id, method, params })
    const reply = await Promise.race([replied, this.gone])
    this.#waiting.delete(id)
    if (typeof reply === 'string') throw new Error(reply)
    if (reply.error) throw new Error(`Codex refused ${method}: ${reply.error.message}`)
    return reply.result as Result
  }

  pause(paused: boolean): void {
    this.#child.pause(paused)
  }

  async stop(): Promise<void> {
    // At the end of its input it finishes what it must, such as saving a renewed token, and exits.
    this.#child.stdin.end()
    const timer = setTimeout(() => void this.#child.stop(), 1000)
    await this.gone
    clearTimeout(timer)
  }

  #hear(line: string): void {
    this.listener?.onLine(line)
    const parsed = parseArguments(line)
    const message: Message = isObject(parsed) ? parsed : {}
    const { id, method } = message
    if (id === undefined) return this.listener?.onNotification(message as Notification)
    if (!method) return this.#waiting.get(id)?.(message)
    this.listener?.onQuestion(message as Question).then(
      (result) => this.#write({ id, result }),
      (error: unknown) => this.#write({ id, error: { code: -32601, message: messageOf(error) } }),
    )
  }

  #write(message: Message & { params?: unknown; error?: { code: number } }): void {
    if (this.#child.stdin.writable) this.#child.stdin.write(`${JSON.stringify(message)}\n`)
  }
}
