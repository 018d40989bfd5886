// The line to one of the product's MCP servers. Messages pass as they are, so that the agent sees the server's own words.
import { createInterface } from 'node:readline'
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js'
import type { JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js'
import { messageOf } from '../base/error.ts'
import { launch, type Command } from '../base/process.ts'
import { tailOf } from '../base/tail.ts'
import { clip } from '../base/text.ts'

export type Address = { command: Command; cwd: string } | { url: string; headers: Record<string, string> }

export interface Listener {
  message(message: JSONRPCMessage): void
  /** The server is gone or cannot be reached. `how` completes "The server ...". */
  death(how: string): void
}

export interface Upstream {
  send(message: JSONRPCMessage): void
  close(): Promise<void>
}

export async function openUpstream(address: Address, listener: Listener): Promise<Upstream> {
  return 'url' in address ? overHttp(address, listener) : overStdio(address, listener)
}

function overStdio({ command, cwd }: Extract<Address, { cwd: string }>, listener: Listener): Upstream {
  const child = launch(command, { cwd, env: {} })
  const stderr = tailOf([child.stderr])
  createInterface({ input: child.stdout }).on('line', (line) => {
    const message = parseLine(line)
    if (message) listener.message(message)
  })
  void child.exited.then(({ how }) => listener.death(`${how}.${stderr() && ` Its stderr:\n${stderr()}`}`))
  return {
    send: (message) => void child.stdin.write(`${JSON.stringify(message)}\n`),
    async close() {
      child.stdin.end()
      await child.stop()
    },
  }
}

/** Clients pass over a line that is no message, such as a server's banner. */
function parseLine(line: string): JSONRPCMessage | undefined {
  try {
    const message = JSON.parse(line) as JSONRPCMessage | null
    return message?.jsonrpc === '2.0' ? message : undefined
  } catch {
    return undefined
  }
}

async function overHttp({ url, headers }: Extract<Address, { url: string }>, listener: Listener): Promise<Upstream> {
  const transport = await httpTransport(new URL(url), { requestInit: { headers } })
  const fail = (error: unknown): void => {
    const { code, cause } = error as { code?: unknown; cause?: unknown }
    const status = typeof code === 'number' && code > 0 ? `HTTP ${code}. ` : ''
    listener.death(`failed to answer: ${status}${clip(messageOf(cause ?? error), 1000)}`)
  }
  let ready = transport.start().catch(fail)
  const send = (message: JSONRPCMessage): void => {
    const sent = ready.then(() => transport.send(message)).catch(fail)
    // Each message is a request of its own, and a server may refuse one that overtakes the end of the greeting.
    if ('method' in message && message.method === 'notifications/initialized') ready = sent
  }
  transport.onmessage = (message) => {
    const version = 'result' in message && message.result.protocolVersion
    if (typeof version === 'string') transport.setProtocolVersion?.(version)
    listener.message(message)
  }
  // A stream that breaks says nothing by itself: a ping tells whether the server is still there.
  transport.onerror = ({ message }) => {
    if (/disconnected/.test(message)) send({ jsonrpc: '2.0', id: 'quality-loop-ping', method: 'ping' })
  }
  return { send, close: () => transport.close() }
}

async function httpTransport(url: URL, options: { requestInit: RequestInit }): Promise<Transport> {
  if (url.pathname.endsWith('/sse')) {
    const { SSEClientTransport } = await import('@modelcontextprotocol/sdk/client/sse.js')
    return new SSEClientTransport(url, options)
  }
  const { StreamableHTTPClientTransport } = await import('@modelcontextprotocol/sdk/client/streamableHttp.js')
  return new StreamableHTTPClientTransport(url, options)
}
