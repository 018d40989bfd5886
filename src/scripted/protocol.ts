import type { ServerResponse } from 'node:http'
import type { Conversation, Usage } from './script.ts'

export interface Call {
  name: string
  input: unknown
  /** In the Responses API: the group that the tool is in, and whether its input is text and not JSON. */
  namespace?: string
  freeform?: boolean
}

interface Reply {
  /** Holds `scripted`, which is how an agent's stream shows who answered. */
  id: string
  say?: string
  calls: Call[]
  usage: Usage
  cutOff?: boolean
}

/** One provider's wire format. */
export interface Protocol<Body = never> {
  path: RegExp
  read(body: Body, path: string): Omit<Conversation, 'last' | 'text'>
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

/** A result in a format that has no flag for errors, so that only a command's failure can be told. */
export function plainResult(tool: string | undefined, text: string): Conversation['results'][number] {
  return { tool: tool ?? '', text, isError: /^Exit code \d/.test(text) }
}

export function outputSchemaOf(tools: { name: string; parameters?: object }[]): Conversation['outputSchema'] {
  return tools.find(({ name }) => name === 'submit_report')?.parameters
}

/** Text is sent as it is, so that a script can give arguments that are not JSON. */
export function argumentsText(input: unknown): string {
  return typeof input === 'string' ? input : JSON.stringify(input)
}

export function openAiError(status: number, message: string): unknown {
  const code = { 401: 'invalid_api_key', 429: 'rate_limit_exceeded' }[status] ?? null
  return { error: { message, type: status >= 500 ? 'server_error' : 'invalid_request_error', param: null, code } }
}
