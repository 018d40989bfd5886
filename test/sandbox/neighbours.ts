// The part of the contract for two enclosures that share a loopback.
import { once } from 'node:events'
import { readdirSync } from 'node:fs'
import { createServer, type AddressInfo } from 'node:net'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished, test } from 'vitest'
import { dialInside } from '../../src/sandbox/dial.ts'
import type { EnclosureSpec, Sandbox } from '../../src/sandbox/seam.ts'
import { folder } from '../support/folder.ts'
import { open, serve, until, unusedPort } from './support.ts'

const server = (host: string, port: number) =>
  `exec node -e "http.createServer((_, out) => out.end('inside\\n')).listen(${port}, '${host}', () => console.log('listening'))"`
const GET = 'for url; do curl -sf $url || echo refused; done'
const FETCH = `node --input-type=module -e 'for (const url of process.argv.slice(1))
  process.stdout.write(await fetch(url).then(reply => reply.text(), () => "refused\\n"))' "$@"`
const URLLIB = `for url; do python3 -c 'import sys, urllib.request as r; sys.stdout.buffer.write(r.urlopen(sys.argv[1]).read())' $url; done`

export function sharesLoopback(get: () => Promise<Sandbox>) {
  async function pair(product: Partial<EnclosureSpec> = {}, agent: Partial<EnclosureSpec> = {}) {
    const one = await open(await get(), { noteRefusals: true, ...product })
    return [one, await open(await get(), { ...agent, neighbour: one.enclosure })] as const
  }

  test.for([0, 1])("neighbours answer each other's servers at once, when number %i starts first", async (index) => {
    const both = await pair()
    const [first, second] = index ? both.toReversed() : both
    for (const [here, there, port] of [
      [first!, second!, 8001],
      [second!, first!, 8003],
    ] as const) {
      await here.start(server('127.0.0.1', port))
      await here.start(server('::1', port + 1))
      const hosts = [`127.0.0.1:${port}`, `localhost:${port}`, `[::1]:${port + 1}`, `localhost:${port + 1}`]
      const urls = hosts.map((host) => `http://${host}`)
      for (const client of [GET, FETCH]) expect(await there.sh(client, ...urls)).toBe('inside\n'.repeat(4))
    }
    const far = (await dialInside(first!.enclosure, 8004))!
    far.write('GET / HTTP/1.0\r\n\r\n')
    expect(await text(far)).toContain('inside')
  })

  test.for(['', 'api.example', 'localhost', 'localhost:80'])(
    'servers inside answer through the proxy, with the host %j',
    async (host) => {
      const [product, agent] = await pair({ hosts: host ? [host] : [] })
      const [four, six] = [await unusedPort(), await unusedPort()]
      await Promise.all([product.start(server('127.0.0.1', four)), agent.start(server('::1', six))])
      const urls = [`http://localhost:${four}`, `http://[::1]:${six}`]
      for (const client of [GET, FETCH, URLLIB]) expect(await product.sh(client, ...urls)).toBe('inside\ninside\n')
    },
  )

  test("a bare localhost reaches this machine's ports where the room has no server", async () => {
    const [free, theirs, shadowed] = [await serve(), await serve(), await serve()]
    const [product, agent] = await pair({ hosts: ['localhost'] }, { hosts: [theirs.host] })
    await agent.start(server('127.0.0.1', shadowed.port))
    const urls = [free.url, `http://localhost:${theirs.port}`, shadowed.url]
    for (const client of [GET, FETCH])
      expect(await product.sh(client, ...urls)).toBe('hello from /\nhello from /\ninside\n')
  })

  test('neighbours that start together share one loopback, which no other enclosure reaches', async () => {
    const [[one, two], others] = [await pair(), await pair()]
    await Promise.all([one.start(server('::', 8001)), two.start(server('0.0.0.0', 8002))])
    const urls = ['localhost:8001', '0.0.0.0:8002']
    for (const each of [one, two]) expect(await each.sh(GET, ...urls)).toBe('inside\ninside\n')
    for (const each of others) expect(await each.sh(GET, ...urls)).toBe('refused\nrefused\n')
  })

  test.for([0, 1])("neither neighbour gains the other's hosts or ports, when number %i starts first", async (index) => {
    const shared = await serve()
    const own = async (address: string) => {
      const [named, listed, page] = [await serve(address), await serve(), await serve()]
      const spec = { hosts: [address, `localhost:${listed.port}`, shared.host], ports: [page.port] }
      const urls = [named.url, listed.url, `http://[::1]:${listed.port}`, page.url]
      return { spec, urls, named, listed, page }
    }
    const given = [await own('127.0.0.2'), await own('127.0.0.3')] as const
    const both = await pair(given[0].spec, given[1].spec)
    for (const at of [index, 1 - index]) {
      const [here, there, theirs] = [both[at]!, both[1 - at]!, given[1 - at]!]
      // The other has run nothing yet, the first time round.
      expect(await here.sh(`${server('::1', theirs.listed.port)} 2>&1`)).toContain('EADDRINUSE')
      const proxy = (await there.sh('echo $HTTP_PROXY')).trim()
      expect(await here.sh(GET, ...theirs.urls)).toBe('refused\n'.repeat(4))
      expect(await here.sh('curl -sf -x $1 $2 || echo refused', proxy, theirs.named.url)).toBe('refused\n')
      const refused = [theirs.named.host, `localhost:${theirs.listed.port}`, `localhost:${theirs.page.port}`]
      await expect.poll(here.enclosure.blockedHosts).toEqual(refused)
    }
    expect(given.flatMap(({ named, listed, page }) => [named.asked, listed.asked, page.asked]).flat()).toEqual([])
    for (const [at, { sh, enclosure }] of both.entries()) {
      const urls = [...given[at]!.urls, shared.url, `http://[::ffff:127.0.0.1]:${given[at]!.page.port}`]
      expect(await sh(GET, ...urls.slice(0, 5))).toBe('hello from /\n'.repeat(5))
      expect(await sh(FETCH, ...urls.slice(0, 5))).toBe('hello from /\n'.repeat(5))
      expect(await sh('curl -s --noproxy "*" $1', urls[5]!)).toBe('hello from /\n')
      expect(enclosure.doubtedPorts()).toEqual([])
    }
  })

  test('many connections at once all get through a port that is kept from the neighbour', async () => {
    const page = await serve()
    const [{ sh }] = await pair({ ports: [page.port] })
    const burst =
      'for (let n = 0; n < 60; n++) fetch(process.argv[1]).then(reply => reply.text()).then(text => process.stdout.write(text))'
    expect(await sh('node -e "$1" $2', burst, page.url)).toBe('hello from /\n'.repeat(60))
  })

  test('a client that has hung up is never let through for a neighbour, and what it loses is told', async () => {
    const heard: string[] = []
    const sink = createServer((socket) => void text(socket).then((said) => heard.push(said)))
    onTestFinished(() => void sink.close())
    await once(sink.listen(0, '127.0.0.1'), 'listening')
    const { port } = sink.address() as AddressInfo
    const hosts = [`localhost:${port}`]
    const say = (word: string) => `for n in 1 2 3 4 5; do bash -c 'printf ${word} >/dev/tcp/127.0.0.1/${port}'; done`
    const [product, agent] = await pair({ hosts })
    await agent.sh(say('agent'))
    await until(() => product.enclosure.doubtedPorts().includes(port) || agent.enclosure.blockedHosts().length > 0)
    for (const each of await pair({ hosts }, { hosts })) await each.sh(say('both'))
    await expect.poll(() => heard).toEqual(Array(10).fill('both'))
  })

  test('a program that hides its open files is not let through, and that is told', async () => {
    const page = await serve()
    const [{ sh, enclosure }] = await pair({ ports: [page.port] })
    const client = `import ctypes, urllib.request; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0); urllib.request.urlopen('${page.url}')`
    expect(await sh('python3 -c "$1"', client)).toContain('reset')
    await expect.poll(enclosure.doubtedPorts).toEqual([page.port])
  })

  test.for([0, 1])(
    "a neighbour sees none of the other's files, variables or processes, when number %i starts first",
    async (index) => {
      const secrets = folder({ file: 'SECRET' })
      const both = await pair({ mounts: [{ path: secrets, access: 'read' }], env: { TOKEN: 'SECRET' } })
      await both[index]!.enclosure.warmUp()
      await both[0].start('echo ready; sleep 900; echo SECRET')
      const look = 'cat $1/file /proc/*/root/$1/file /proc/*/environ /proc/*/cmdline 2>/dev/null'
      expect(await both[0].sh(look, secrets)).toContain('SECRET')
      expect(await both[1].sh(look, secrets)).not.toContain('SECRET')
      const powers = 'id -u; id -g; grep -E "CapEff|CapBnd|NoNewPrivs" /proc/self/status'
      const alone = await (await open(await get())).sh(powers)
      for (const { sh } of both) expect(await sh(powers)).toBe(alone)
    },
  )

  test('a neighbour is not started without need, and outlives the other', async () => {
    const scratch = folder()
    const [one, two] = await pair({}, { scratch })
    await one.sh('true')
    expect(readdirSync(scratch)).not.toContain('porch')
    await two.start(server('127.0.0.1', 8001))
    await one.enclosure.close()
    expect(await two.sh(GET, 'localhost:8001')).toBe('inside\n')
  })
}
