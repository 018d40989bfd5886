import { describe, expect, test } from 'vitest'
import { bubblewrapWalls } from '../../src/sandbox/bubblewrap.ts'
import { sandboxOf } from '../../src/sandbox/enclosure.ts'
import { limits, serve, unusedPort } from '../sandbox/support.ts'
import { folder } from '../support/folder.ts'
import { hasSandbox } from '../support/machine.ts'
import { siteFor, step } from './support.ts'

const CLIENTS = {
  'node.js': 'await fetch(process.argv[2] ?? process.env.URL)',
  'vague.js':
    'await fetch(process.argv[2] ?? process.env.URL).catch(({ message }) => process.exit(console.log(message) ?? 1))',
  'client.py': 'import os, sys, urllib.request as r; r.urlopen([*sys.argv, os.environ.get("URL")][1])',
}
const cli = { get: ['node', 'node.js'], vague: ['node', 'vague.js'], snake: ['python3', 'client.py'] }
const start = (port: number) =>
  `(node -e "http.createServer((_, out) => out.end()).listen(${port}, () => console.log())" 2>&1 & ) | read`

async function roomWith(product = {}, choice?: object) {
  const root = folder({ ...CLIENTS, 'package.json': '{ "type": "module" }' })
  const room = await (await siteFor(root, { product: { cli, ...product } }, choice)).room()
  let n = 0
  async function run(target: string) {
    const output = await room.sh(`${target}; echo $?`)
    return step({ target, output, outcome: /(?:^|\n)0\n$/.test(output) ? 'ok' : 'error' }, ++n)
  }
  return { ...room, run }
}

describe.skipIf(!hasSandbox || process.platform !== 'linux')('a call that fails on a localhost port', () => {
  test('is measured if that is unlisted, and nothing listens there outside either', async () => {
    const port = await unusedPort()
    const { run, trouble, withheld } = await roomWith({ env: { URL: `http://localhost:${port}` } })
    const calls = ['get', 'vague', 'snake', `snake http://[::1]:${port}`, `node -e "fetch('http://localhost:${port}')"`]
    for (const call of calls) {
      const steps = [await run(call)]
      expect([steps[0].outcome, trouble(steps), withheld(steps)], call).toEqual(['error', undefined, []])
    }
  })

  test('is not measured if this machine has a server there, unless the room then starts its own', async () => {
    const { url, port, asked } = await serve()
    const { run, trouble, withheld } = await roomWith()
    for (const name of Object.keys(cli)) {
      expect(trouble([await run(`${name} ${url}`)])).toContain(
        `was refused localhost:${port}. Add it to product.network. If the room was to start its own server there, stop`,
      )
    }
    expect(withheld([await run(`curl -sS ${url}`)])).toMatchObject([
      { name: `localhost:${port}`, setting: 'room.network' },
    ])
    expect(trouble([await run(`get ${url}`), await run(`${start(port)}; get ${url}`)])).toBeUndefined()
    expect(asked).toEqual([])
  })

  test('is not measured if that is listed, and its server is down', async () => {
    const [port, up] = [await unusedPort(), await serve()]
    const { run, trouble } = await roomWith({ network: [`localhost:${port}`, up.host] })
    expect(trouble([await run(`get ${up.url} && false`)])).toBeUndefined()
    expect(trouble([await run(`snake http://localhost:${port}`)])).toMatch(
      new RegExp(`found no server at localhost:${port}.* take the port out of product.network`),
    )
  })

  test('gets advice for both cases if nothing names the port', async () => {
    const { trouble } = await roomWith()
    expect(trouble([step({ target: 'vague', output: 'fetch failed' })])).toMatch(
      /add that to .* If the room was to start/,
    )
  })

  test('names the cause where the sides cannot share a loopback', async () => {
    const sandbox = sandboxOf({ ...(await bubblewrapWalls(limits)), joins: false })
    const port = await unusedPort()
    const url = `http://localhost:${port}`
    const { run, trouble } = await roomWith({ cli: { ...cli, via: ['env'] } }, { sandbox })
    expect(trouble([await run(start(port)), await run(`curl -s ${url}`)])).toBeUndefined()
    for (const call of [`get ${url}`, `vague ${url}`, `via curl -s ${url}`, `get ${url} 2>&1 | cat`]) {
      expect(trouble([await run(call)]), call).toContain('bwrap is setuid')
    }
    expect(trouble([step({ target: 'vague', output: 'fetch failed' })])).toContain('bwrap is setuid')
  })
})
