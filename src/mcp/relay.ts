import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import type { JSONRPCRequest, RequestId } from '@modelcontextprotocol/sdk/types.js'
import type { Answer, Connection } from './connection.ts'
import { serveMcp, type ServedMcp } from './serve.ts'

/** Puts a server before an agent. An agent that reconnects between turns finds the same server, with its state. */
export function relay(server: Connection): Promise<ServedMcp> {
  let greeting: Promise<Answer> | undefined
  let initialized = false

  return serveMcp(async (agent: Transport) => {
    const open = new Map<RequestId, AbortController>()
    const hungUp = (): void => {}

    async function answer(request: JSONRPCRequest): Promise<void> {
      const cancel = new AbortController()
      open.set(request.id, cancel)
      const asked =
        request.method === 'initialize' ? (greeting ??= server.ask(request)) : server.ask(request, cancel.signal)
      const answered = await asked
      open.delete(request.id)
      if (!cancel.signal.aborted) await agent.send({ jsonrpc: '2.0', id: request.id, ...answered })
    }

    agent.onmessage = (message) => {
      if (!('method' in message)) return server.tell(message)
      if ('id' in message) return void answer(message).catch(hungUp)
      if (message.method === 'notifications/cancelled') return open.get(message.params?.requestId as RequestId)?.abort()
      if (message.method === 'notifications/initialized') {
        if (initialized) return
        initialized = true
      }
      server.tell(message)
    }
    // On an open request's stream, the server's own messages also reach a client that opens no other.
    server.listen((message) => agent.send(message, { relatedRequestId: [...open.keys()].at(-1) }).catch(hungUp))
    await agent.start()
  })
}
