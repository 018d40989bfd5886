import { once } from 'node:events'
import { createServer } from 'node:http'
import { type AddressInfo, connect } from 'node:net'
import { join } from 'node:path'
import type { Cleanup } from '../base/cleanup.ts'
import { LOCALHOST, isLocalhost, localPort, parseHost, spellings } from '../base/loopback.ts'
import { copyAsset } from './door.ts'
import { type Dial, tryInsideFirst } from './inward.ts'
import type { EnclosureSpec } from './seam.ts'
import { listenAt } from './socket.ts'

export interface Network {
  /** Each port that leads out of the enclosure, the proxy's among them, and the port of this machine that it leads to. */
  routes: Map<number, number>
  variables: Record<string, string>
}

interface Setting {
  inside: string
  blocked: Set<string>
  cleanup: Cleanup
  dial: Dial
  /** Where the proxy answers, on a loopback that is not this machine's. */
  proxyPort?: number
}

/** Nothing inside has the right to listen below this port. */
const FIRST_FREE_PORT = 1024

/** The ports of this machine's loopback that any program inside reaches as they are. */
export function directPorts({ hosts, ports = [] }: Pick<EnclosureSpec, 'hosts' | 'ports'>): number[] {
  const listed = hosts.map((host) => localPort(host) ?? 0).filter((port) => port >= FIRST_FREE_PORT)
  return [...new Set([...ports, ...listed])]
}

/** A service on this machine is reached at its own port, by any program. Every other host is reached through a proxy. */
export async function openNetwork(spec: EnclosureSpec, setting: Setting): Promise<Network> {
  const { hosts, env, noteRefusals } = spec
  const { inside } = setting
  const direct = directPorts(spec)
  const routes = new Map(direct.map((port) => [port, port]))
  if (hosts.length === 0 && !noteRefusals) return { routes, variables: {} }
  const allowed = [...hosts, ...direct.map((port) => `localhost:${port}`)].flatMap(spellings)
  const outer = await (hosts.length > 0 ? startProxy(allowed, setting) : refuseAll(setting))
  const { proxyPort = outer } = setting
  const proxy = `http://127.0.0.1:${proxyPort}`
  const needsProxy = (host: string): boolean => isLocalhost(host) && !direct.includes(localPort(host) ?? 0)
  const proxying = {
    HTTP_PROXY: proxy,
    HTTPS_PROXY: proxy,
    NO_PROXY: hosts.some(needsProxy) ? '' : LOCALHOST.join(','),
  }
  const preload = `--require ${JSON.stringify(copyAsset('through-proxy.cjs', inside))}`
  return {
    routes: routes.set(proxyPort, outer),
    variables: {
      ...proxying,
      ...Object.fromEntries(Object.entries(proxying).map(([name, value]) => [name.toLowerCase(), value])),
      NODE_OPTIONS: `${preload} ${env.NODE_OPTIONS ?? ''}`.trim(),
    },
  }
}

/** The outer half of carrying ports into an enclosure with a loopback of its own. serve.pl is the inner half. */
export async function carryPorts(
  { routes }: Network,
  inside: string,
  cleanup: Cleanup,
  unanswered: Set<number>,
): Promise<void> {
  for (const [inner, port] of routes) {
    await listenAt(join(inside, `port-${inner}`), cleanup, (near) => {
      const far = connect({ host: 'localhost', port, autoSelectFamily: true, allowHalfOpen: true, noDelay: true })
      const note = (): void => void unanswered.add(port)
      far.once('error', note).once('connect', () => far.off('error', note))
      far.on('error', () => near.destroy())
      near.on('close', () => far.destroySoon())
      near.pipe(far).pipe(near)
    })
  }
}

/** Whether `hosts`, each `name`, `*.name` or `name:port`, let a connection through. */
export function isListed(hosts: string[], hostname: string, port: number): boolean {
  const asked = parseHost(hostname).name
  return hosts.map(parseHost).some((listed) => {
    const matches = listed.name.startsWith('*.') ? asked.endsWith(listed.name.slice(1)) : asked === listed.name
    return matches && (listed.port ?? port) === port
  })
}

async function startProxy(hosts: string[], { blocked, cleanup, dial }: Setting): Promise<number> {
  const { RequestError, Server } = await import('proxy-chain')
  const proxy = new Server({
    host: '127.0.0.1',
    port: 0,
    prepareRequestFunction: ({ hostname, port, isHttp }) => {
      const asked = Number(port) || (isHttp ? 80 : 443)
      if (isListed(hosts, hostname, asked)) return {}
      const host = [80, 443].includes(asked) ? hostname : `${hostname}:${asked}`
      blocked.add(host)
      throw new RequestError(`The sandbox does not allow connections to ${host}.`, 403)
    },
  })
  tryInsideFirst(proxy.server, dial)
  await proxy.listen()
  cleanup.add('stop the proxy', () => proxy.close(true))
  return proxy.port
}

/** Stands where the proxy would, which takes far longer to load, when there is nothing to let through. */
async function refuseAll({ blocked, cleanup, dial }: Setting): Promise<number> {
  const note = (url: string): void => void (URL.canParse(url) && blocked.add(new URL(url).host))
  const server = createServer((request, response) => {
    note(request.url ?? '')
    response.writeHead(403).end()
  }).on('connect', (request, socket) => {
    note(`https://${request.url?.replace(/:80$/, '')}`)
    socket.on('error', () => {}).end('HTTP/1.1 403 Forbidden\r\n\r\n')
  })
  tryInsideFirst(server, dial)
  await once(server.listen(0, '127.0.0.1'), 'listening')
  cleanup.add('stop refusing connections', () => server.close().closeAllConnections())
  return (server.address() as AddressInfo).port
}
