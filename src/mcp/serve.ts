import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo } from 'node:net'
import { setImmediate } from 'node:timers/promises'
import type { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js'
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import type { McpEndpoint } from '../agent/seam.ts'

export type ServedMcp = McpEndpoint & { close(): Promise<void> }

interface Session {
  transport: StreamableHTTPServerTransport
  /** Call once the client has opened its stream for messages that answer no request. */
  listening(): void
}

/** Serves MCP over Streamable HTTP on loopback, under a secret path. `connect` gets each new session's transport. */
export async function serveMcp(connect: (transport: Transport) => Promise<void>): Promise<ServedMcp> {
  const { StreamableHTTPServerTransport } = await import('@modelcontextprotocol/sdk/server/streamableHttp.js')
  const path = `/${randomUUID()}`
  const sessions = new Map<string, Session>()

  function newSession(): Session {
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => {
        sessions.set(id, session)
        return connect(transport)
      },
    })
    const session = { transport, listening: holdUntilListening(transport) }
    return session
  }

  async function answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const id = request.headers['mcp-session-id']
    const session = request.url !== path ? undefined : typeof id === 'string' ? sessions.get(id) : newSession()
    if (!session) return void response.writeHead(404).end()
    const answered = session.transport.handleRequest(request, response)
    if (request.method === 'GET') void setImmediate().then(session.listening)
    await answered
  }

  const server = createServer((request, response) => answer(request, response).catch(() => response.destroy()))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`,
    async close() {
      server.close().closeAllConnections()
      await Promise.all([...sessions.values()].map(({ transport }) => transport.close()))
    },
  }
}

// The SDK drops what a server says unasked before the client listens, such as an early request for its roots.
function holdUntilListening(transport: Transport): () => void {
  const send = transport.send.bind(transport)
  let held: Parameters<typeof send>[0][] | undefined = []
  transport.send = async (message, options) => {
    if (held && 'method' in message && options?.relatedRequestId === undefined) held.push(message)
    else await send(message, options)
  }
  return () => {
    for (const message of held ?? []) send(message).catch(() => {})
    held = undefined
  }
}
