import { once } from 'node:events'
import { symlinkSync } from 'node:fs'
import { createServer, type AddressInfo } from 'node:net'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { setTimeout } from 'node:timers/promises'
import { expect, onTestFinished, test } from 'vitest'
import { turns } from '../../src/scripted/index.ts'
import { siteFor } from '../room/support.ts'
import { folder } from '../support/folder.ts'
import { hasBrowser, hasSandbox } from '../support/machine.ts'
import { checkout, project, scenario } from '../support/project.ts'

const SERVER = `const { createHash } = require('crypto')
require('http').createServer((request, response) => {
  if (request.url === '/odd') return request.socket.end('HTTP/1.1 007 Odd\\r\\n\\r\\n')
  if (request.url === '/echo') return request.pipe(response)
  response.setHeader('content-type', 'text/html').end('<title>Mine</title>')
}).on('upgrade', ({ headers }, socket) => {
  const accept = createHash('sha1').update(headers['sec-websocket-key'] + '258EAFA5-E914-47DA-95CA-C5AB0DC85B11').digest('base64')
  socket.write('HTTP/1.1 101 OK\\r\\nUpgrade: websocket\\r\\nConnection: Upgrade\\r\\nSec-WebSocket-Accept: ' + accept + '\\r\\n\\r\\n')
  socket.write(Buffer.from([0x81, 2, 104, 105]))
}).listen(8765, () => require('fs').writeFileSync('up', ''))`

const LOOK = `import { chromium } from 'playwright-core'
const browser = await chromium.connectOverCDP(process.env.CDP)
const page = await browser.contexts()[0].newPage()
const answer = await page.goto(process.argv[2]).catch(() => (console.log('down'), process.exit()))
console.log(answer.status(), await page.title())
if (answer.ok()) console.log(await page.evaluate(async () => [
  await fetch('/odd').then(({ ok }) => ok, () => false),
  (await (await fetch('/echo', { method: 'POST', body: 'x'.repeat(50_000) })).text()).length,
  await new Promise((resolve) => (new WebSocket('ws://localhost:8765').onmessage = ({ data }) => resolve(data))),
].join()))
process.exit()`

test.skipIf(!hasSandbox)('a slow reader gets all that a server said before it hung up', async () => {
  const { sh, dial } = await (await siteFor(folder(), { product: { cli: { a: ['true'] } } })).room()
  expect(await dial(8765)).toBeUndefined()
  const server = `require('net').createServer((s) => s.end('x'.repeat(150000))).listen(8765, () => require('fs').writeFileSync('up', ''))`
  await sh(`node -e "${server}" >log 2>&1 & until [ -e up ]; do sleep 0.1; done`)
  const far = (await dial(8765))!
  await setTimeout(1000)
  expect(await text(far)).toHaveLength(150_000)
})

test.skipIf(!hasSandbox || !hasBrowser)(
  "the browser reaches the agent's server, and none of this machine's",
  async () => {
    let visits = 0
    const outside = createServer((socket) => void (visits++, socket.destroy())).listen(0, '127.0.0.1')
    onTestFinished(() => void outside.close())
    await once(outside, 'listening')
    const host = `127.0.0.1:${(outside.address() as AddressInfo).port}`
    const made = project(
      {
        'package.json': '{ "dependencies": { "playwright-core": "*" } }',
        'look.mjs': LOOK,
        'fixtures/server.cjs': SERVER,
        'scenarios/a.md': scenario('Look.'),
      },
      {
        operator: false,
        files: { 'server.cjs': 'fixtures/server.cjs' },
        product: { cli: { look: ['node', 'look.mjs'] }, env: { CDP: '{{cdp}}' } },
      },
    )
    symlinkSync(join(checkout, 'node_modules/playwright-core'), join(made.dir, 'node_modules/playwright-core'))
    const look = { shell: 'look http://localhost:8765/' }
    const start = { shell: 'node server.cjs >log 2>&1 & until [ -e up ]; do sleep 0.1; done' }
    const { rooms } = await made.measure(turns(look, start, look, { shell: `look http://${host}/` }))
    const { steps, withheld } = made.record(rooms[0])
    expect(steps.map(({ output }) => output.trim()).toSpliced(1, 1)).toEqual([
      'down',
      '200 Mine\nfalse,50000,hi',
      'down',
    ])
    expect([rooms[0].status, visits, withheld.map(({ name }) => name)]).toEqual(['measured', 0, [host]])
  },
)
