import type { ServerResponse } from 'node:http'
import type { Conversation, Usage } from './script.ts'

export interface Call {
  name: string
  input: unknown
}

export interface Reply {
  /** Holds `scripted`, which is how an agent's stream shows who answered. */
  id: string
  say?: string
  calls: Call[]
  usage: Usage
}

/** One provider's wire format. */
export interface Protocol<Body = never> {
  path: RegExp
  read(body: Body): Omit<Conversation, 'last' | 'text'>
  write(response: ServerResponse, reply: Reply, body: Body): void
  errorBody(status: number, message: string): unknown
}

export function sendJson(response: ServerResponse, status: number, body: unknown, headers = {}): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body))
}

/** Server-sent events, each named by its `type`. */
export function sendEvents(response: ServerResponse, events: { type: string; [key: string]: unknown }[]): void {
  response.writeHead(200, { 'content-type': 'text/event-stream' })
  response.end(events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join(''))
}
