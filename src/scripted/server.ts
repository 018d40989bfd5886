import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf } from '../base/error.ts'
import { toCall } from './actions.ts'
import { anthropic } from './anthropic.ts'
import { chat } from './chat.ts'
import { gemini } from './gemini.ts'
import { sendJson, type Protocol } from './protocol.ts'
import { responses } from './responses.ts'
import type { Action, Answer, Conversation, ScriptedOptions, Usage } from './script.ts'

export interface ModelRequest extends Conversation {
  /** The body as it was sent. */
  raw: string
  headers: IncomingHttpHeaders
}

export interface ScriptedModel {
  url: string
  /** The variables that point an agent here, with a dummy key. */
  env: Record<string, string>
  /** Every request so far, unless `keep` is off. */
  requests: ModelRequest[]
  close(): Promise<void>
}

const PROTOCOLS: Protocol[] = [anthropic, responses, chat, gemini]
const USAGE: Usage = { input: 1000, output: 100 }

/** A loopback server that real agents take for a model. It shows what the harness does, never what a model would choose. */
export async function startScriptedModel(options: ScriptedOptions, { keep = true } = {}): Promise<ScriptedModel> {
  const requests: ModelRequest[] = []
  const server = createServer((request, response) => {
    const path = new URL(request.url ?? '/', 'http://localhost').pathname
    const protocol = PROTOCOLS.find((candidate) => candidate.path.test(path))
    if (!protocol) return sendJson(response, 404, { error: `The scripted model does not serve ${path}.` })
    // Codex tries a WebSocket first, and this is the answer that makes it use HTTP at once.
    if (request.headers.upgrade === 'websocket') return sendJson(response, 426, {})
    hear(request, protocol, path)
      .then(async ({ heard, body }) => {
        if (keep) requests.push(heard)
        await respond(response, { protocol, heard, body }, options)
      })
      .catch((error: unknown) =>
        sendJson(response, 400, protocol.errorBody(400, `The script threw: ${messageOf(error)}`)),
      )
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  return {
    url,
    env: variablesFor(url),
    requests,
    async close() {
      server.close().closeAllConnections()
      await once(server, 'close')
    },
  }
}

function variablesFor(url: string): Record<string, string> {
  const versioned = ['OPENAI', 'OPENAI_COMPATIBLE', 'DEEPSEEK', 'OLLAMA'].map((name) => [
    `${name}_BASE_URL`,
    `${url}/v1`,
  ])
  const keys = ['ANTHROPIC', 'OPENAI', 'GEMINI', 'DEEPSEEK'].map((name) => [`${name}_API_KEY`, 'scripted-dummy-key'])
  return { ANTHROPIC_BASE_URL: url, GOOGLE_GEMINI_BASE_URL: url, ...Object.fromEntries([...versioned, ...keys]) }
}

interface Exchange {
  protocol: Protocol
  heard: ModelRequest
  body: never
}

async function hear(request: IncomingMessage, protocol: Protocol, path: string): Promise<Omit<Exchange, 'protocol'>> {
  const raw = await text(request)
  const body = JSON.parse(raw) as never
  const parts = protocol.read(body, path)
  const results = parts.results.map((result) => result.text)
  const told = [parts.system, ...parts.messages, ...results].join('\n')
  return { body, heard: { ...parts, last: results.at(-1) ?? '', text: told, raw, headers: request.headers } }
}

async function respond(response: ServerResponse, exchange: Exchange, options: ScriptedOptions): Promise<void> {
  const { protocol, heard, body } = exchange
  const answer = spellOut(await options.script(heard))
  if ('hang' in answer) return
  if ('error' in answer) {
    const message = answer.message ?? `Scripted error ${answer.error}`
    return sendJson(response, answer.error, protocol.errorBody(answer.error, message), answer.headers)
  }
  await sleep(answer.latency ?? options.latency ?? 0, undefined, { ref: false })
  const reply = {
    id: `scripted_${randomUUID().slice(0, 8)}`,
    say: answer.say,
    cutOff: answer.cutOff,
    calls: (answer.calls ?? []).map((action) => toCall(action, heard)),
    usage: answer.usage ?? options.usage ?? USAGE,
  }
  protocol.write(response, reply, body)
}

function spellOut(answer: Answer): Exclude<Answer, string | Action> {
  if (typeof answer === 'string') return { say: answer }
  return isAction(answer) ? { calls: [answer] } : answer
}

function isAction(answer: object): answer is Action {
  return ['shell', 'read', 'write', 'skill', 'report', 'tool'].some((key) => key in answer)
}
