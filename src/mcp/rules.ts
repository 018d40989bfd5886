import type { Tool } from '@modelcontextprotocol/sdk/types.js'
import { QualityLoopError } from '../base/error.ts'
import { suggestion } from '../base/suggest.ts'
import type { McpServerSettings } from '../config/schema.ts'
import type { Answer, Connection } from './connection.ts'
import { toolError, toolsIn } from './tools.ts'

export interface Rules extends Pick<McpServerSettings, 'allow' | 'stubs'> {
  /** The server can reach beyond this machine. */
  live: boolean
}

export const NOT_ALLOWED = 'This call was not sent: the tool may change a live service, and is not allowed here.'

/** The server, with stubs answering for it and with calls that could change a live service refused. */
export function withRules(server: Connection, { live, allow, stubs }: Rules): Connection {
  const readOnly = new Map<string, boolean>()
  return {
    ...server,
    async ask(question, signal) {
      if (question.method === 'tools/call') {
        const tool = String(question.params?.name)
        if (Object.hasOwn(stubs, tool)) return stubbed(stubs[tool])
        const allowed = readOnly.get(tool) || allow.includes(tool) || allow.includes('*')
        if (live && !allowed) return toolError(NOT_ALLOWED)
      }
      const answer = await server.ask(question, signal)
      if (question.method === 'tools/list') {
        for (const { name, annotations } of toolsIn(answer)) readOnly.set(name, annotations?.readOnlyHint === true)
      }
      return answer
    },
  }
}

/** A misspelt stub would let the real tool run. */
export function checkToolNames(setting: string, { allow, stubs }: Omit<Rules, 'live'>, tools: Tool[]): void {
  const known = tools.map(({ name }) => name)
  for (const [key, names] of Object.entries({ allow, stubs: Object.keys(stubs) })) {
    const unknown = names.find((name) => name !== '*' && !known.includes(name))
    if (unknown === undefined) continue
    const message = `${setting}.${key}: the server has no tool "${unknown}". ${suggestion(unknown, known)}`
    throw new QualityLoopError('bad-config', message)
  }
  // A client rejects a result that lacks the structure which its tool promises.
  const plain = tools.find(({ name, outputSchema }) => outputSchema && typeof stubs[name] === 'string')
  if (plain) {
    const message = `${setting}.stubs: "${plain.name}" has an output schema. Give an object that fits it, and not a text.`
    throw new QualityLoopError('bad-config', message)
  }
}

function stubbed(stub: unknown): Answer {
  if (typeof stub === 'string') return { result: { content: [{ type: 'text', text: stub }] } }
  const object = typeof stub === 'object' && !Array.isArray(stub) ? (stub as Record<string, unknown> | null) : null
  if (Array.isArray(object?.content)) return { result: object }
  return { result: { content: [{ type: 'text', text: JSON.stringify(stub) }], structuredContent: object ?? undefined } }
}
