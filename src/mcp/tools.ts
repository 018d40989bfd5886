import type { Tool } from '@modelcontextprotocol/sdk/types.js'
import { QualityLoopError } from '../base/error.ts'
import type { Answer, Connection, Question } from './connection.ts'

const START_MS = 60_000
const HELLO = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'quality-loop', version: '1' } }

/** Greets a new server as a client would, and lists its tools. Throws if it dies, refuses or stays silent. */
export async function listTools(name: string, server: Connection): Promise<Tool[]> {
  const deadline = AbortSignal.timeout(START_MS)
  const ask = async (question: Question): Promise<Record<string, unknown>> => {
    const answer = await server.ask(question, deadline)
    if ('result' in answer) return answer.result
    const how = deadline.aborted ? `nothing in ${START_MS / 1000} s` : `an error: ${answer.error.message}`
    const reason = server.trouble() ?? `The MCP server "${name}" answered ${question.method} with ${how}`
    throw new QualityLoopError('mcp-server', reason)
  }

  const { capabilities } = await ask({ method: 'initialize', params: HELLO })
  server.tell({ jsonrpc: '2.0', method: 'notifications/initialized' })
  if (!(capabilities as { tools?: unknown } | undefined)?.tools) return []
  const tools: Tool[] = []
  let cursor: unknown
  do {
    const result = await ask({ method: 'tools/list', params: cursor ? { cursor } : {} })
    tools.push(...toolsIn({ result }))
    cursor = result.nextCursor
  } while (cursor)
  return tools
}

/** The tools in an answer to `tools/list`. */
export function toolsIn(answer: Answer): Tool[] {
  return 'result' in answer && Array.isArray(answer.result.tools) ? (answer.result.tools as Tool[]) : []
}

export function toolError(text: string): Answer {
  return { result: { content: [{ type: 'text', text }], isError: true } }
}
