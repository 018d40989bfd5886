import { once } from 'node:events'
import { createServer } from 'node:http'
import type { AddressInfo } from 'node:net'
import { json } from 'node:stream/consumers'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { connect } from '../../src/mcp/connection.ts'
import { listTools } from '../../src/mcp/tools.ts'

test('no request overtakes the end of the greeting', async () => {
  const taken: string[] = []
  const server = createServer(async (request, response) => {
    if (request.method !== 'POST') return void response.writeHead(405).end()
    const { id, method } = (await json(request)) as { id?: number; method: string }
    if (id === undefined) await sleep(100)
    taken.push(method)
    if (id === undefined) return void response.writeHead(202).end()
    response.setHeader('content-type', 'application/json')
    response.end(JSON.stringify({ jsonrpc: '2.0', id, result: { capabilities: { tools: {} }, tools: [] } }))
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`
  const connection = await connect('slow', { url, headers: {} })
  await listTools('slow', connection).finally(connection.close)
  expect(taken).toEqual(['initialize', 'notifications/initialized', 'tools/list'])
})
