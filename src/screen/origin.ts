import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { readFile } from 'node:fs/promises'
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http'
import type { AddressInfo, Socket } from 'node:net'
import type { Duplex } from 'node:stream'
import { lookup } from 'mrmime'
import type { WebSocket } from 'ws'
import { localPort } from '../base/loopback.ts'
import { mayAnswer } from '../sandbox/listening.ts'
import { forward, tunnel, type Dial } from '../sandbox/inward.ts'
import { EventLog } from './page/events.ts'
import { readBody } from './page/request.ts'
import type { Site } from './page/site.ts'
import { Watch, WATCH_PATH } from './page/watch.ts'

export interface OriginSpec {
  sites: Map<string, Site>
  /** The text of a terminal screen, if one of that name is up. */
  terminalText(name: string): Promise<string> | undefined
  /** Takes a client of the Chrome DevTools Protocol. */
  attach(socket: WebSocket): void
  /** Whether pages in other browsers than ours are heard. Whoever can pose as one can make up its events. */
  hearsOthers: boolean
}

const COOKIE = 'quality-loop'
const LARGEST_MESSAGE = 100_000_000

/** One room's loopback server: each screen under `/NAME/`, and the way into the room's part of the browser. */
export class Origin {
  readonly log = new EventLog()
  readonly watch = new Watch(this.log)
  /** Our own browser shows this cookie. */
  readonly pass = { name: COOKIE, value: randomUUID() }
  /** The server is also the browser's proxy, which lets nothing through but the room's own servers. */
  readonly blockedHosts = new Set<string>()
  readonly #cdpPath = `/.cdp/${randomUUID()}`
  readonly #sockets = new Set<Socket>()
  readonly #server = createServer((request, response) =>
    this.#answer(request, response).catch(() => response.destroy()),
  )
  readonly #spec: OriginSpec
  readonly #reached = new Set<string>()
  port = 0
  /** Set once the room is sealed. */
  dial?: Dial

  constructor(spec: OriginSpec) {
    this.#spec = spec
    this.#server.on('connection', (socket) => {
      this.#sockets.add(socket.on('error', () => {}).on('close', () => this.#sockets.delete(socket)))
    })
    this.#server.on('upgrade', (request, socket: Socket, head) => {
      this.#upgrade(request, socket, head).catch(() => socket.destroy())
    })
    this.#server.on('connect', (request, socket) => {
      this.#connect(request, socket).catch(() => socket.destroy())
    })
  }

  get host(): string {
    return `127.0.0.1:${this.port}`
  }

  get cdpUrl(): string {
    return `ws://${this.host}${this.#cdpPath}`
  }

  urlOf(screen: string): string {
    return `http://${this.host}/${screen}/${this.#spec.sites.get(screen)?.entry ?? ''}`
  }

  /** The page screen that a URL belongs to. */
  screenAt(url: string): string | undefined {
    const [, , host, screen = ''] = url.split('/')
    return host === this.host && this.#spec.sites.has(screen) ? screen : undefined
  }

  async listen(): Promise<void> {
    await once(this.#server.listen(0, '127.0.0.1'), 'listening')
    this.port = (this.#server.address() as AddressInfo).port
  }

  close(): void {
    this.#server.close()
    for (const socket of this.#sockets) socket.destroy()
  }

  async #answer(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const send = (status: number, body: string | Buffer, type = 'text/plain'): void => {
      // The watcher pushes a page's own charset past where browsers look for it.
      const charset = /<meta[^>]+charset=["']?([\w-]+)/i.exec(type === 'text/html' ? String(body) : '')?.[1] ?? 'utf-8'
      const contentType = type.startsWith('text/') ? `${type}; charset=${charset}` : type
      response.writeHead(status, { 'content-type': contentType, 'cache-control': 'no-store' }).end(body)
    }
    const url = new URL(request.url ?? '/', `http://${this.host}`)
    if (url.host !== this.host) {
      const far = await this.#reach(url.host)
      if (far) return forward(request, response, url, far)
      // Any status would pass for the answer of a dev server that is not up.
      return localPort(url.host) ? void response.destroy() : send(403, `${url.host} cannot be reached from here.`)
    }
    if (url.pathname.startsWith(WATCH_PATH)) return send(200, await this.watch.release(url.pathname), 'text/javascript')
    if (url.pathname === '/favicon.ico') return send(204, '')
    const [, screen = '', ...rest] = url.pathname.split('/')
    const terminal = this.#spec.terminalText(screen)
    if (terminal) return send(200, await terminal)
    const site = this.#spec.sites.get(screen)
    if (!site || rest.length === 0) {
      const location = site ? `${url.pathname}/${url.search}` : this.#underReferrer(request)
      return location ? void response.writeHead(307, { location }).end() : send(404, 'Not found')
    }
    const file = await site.find(decodeURIComponent(rest.join('/')))
    const loadsPage = /^(?:document|i?frame)$/.test(String(request.headers['sec-fetch-dest']))
    await this.#record(request, url, screen, loadsPage)
    if (!file) {
      this.log.add({ screen, type: 'error', target: url.pathname, value: 'Not found' })
      return send(404, 'Not found')
    }
    const [type = 'application/octet-stream', body] = [lookup(file), await readFile(file)]
    const isOthers = !request.headers.cookie?.includes(this.pass.value)
    const isPage = isOthers && loadsPage && type === 'text/html'
    if (isPage && this.#spec.hearsOthers) return send(200, this.watch.inject(body, screen, this.host), type)
    // A service worker can serve pages that hold no watcher.
    if (isPage || (isOthers && request.headers['sec-fetch-dest'] === 'serviceworker')) this.log.addUnheard(screen)
    send(200, body, type)
  }

  async #connect({ url = '' }: IncomingMessage, socket: Duplex): Promise<void> {
    const far = await this.#reach(url.replace(/:(?:443|80)$/, ''))
    if (far) tunnel(socket, far)
    else socket.end('HTTP/1.1 403 Forbidden\r\n\r\n')
  }

  /** A server of the room's is not withheld just because it was not yet up, or is now down. */
  async #reach(host: string): Promise<Duplex | undefined> {
    const port = localPort(host)
    const far = port ? await this.dial?.(port) : undefined
    if (far) this.#reached.add(host)
    if (this.#reached.has(host)) this.blockedHosts.delete(host)
    else if (mayAnswer(host)) this.blockedHosts.add(host)
    return far
  }

  async #record(request: IncomingMessage, url: URL, screen: string, loadsPage: boolean): Promise<void> {
    const { method = 'GET', headers } = request
    const [target, fields] = [url.pathname, [...url.searchParams]]
    const isAsset = /^(?:script|style|image|font|audio|video|manifest)$/.test(String(headers['sec-fetch-dest']))
    if (method !== 'GET' || !(loadsPage || isAsset)) {
      const body = await readBody(request)
      const sent = body?.value ? body : { fields: [...fields, ...(body?.fields ?? [])] }
      this.log.add({ screen, type: 'request', target: `${method} ${target}`, ...sent })
      if (!body) this.log.add({ screen, type: 'overflow', target: 'a request was too large to keep' })
    }
    if (loadsPage) this.log.add({ screen, type: 'navigate', target, fields })
  }

  /** A page's `/style.css` means the one at the top of its own folder. */
  #underReferrer({ url, headers }: IncomingMessage): string | undefined {
    const screen = this.screenAt(headers.referer ?? '')
    return screen && `/${screen}${url}`
  }

  async #upgrade(request: IncomingMessage, socket: Socket, head: Buffer): Promise<void> {
    const { WebSocketServer } = await import('ws')
    const take = request.url === this.#cdpPath ? this.#spec.attach : this.watch.admit(request.url ?? '')
    if (!take) return void socket.end('HTTP/1.1 404 Not Found\r\n\r\n')
    const sockets = new WebSocketServer({ noServer: true, maxPayload: LARGEST_MESSAGE })
    sockets.handleUpgrade(request, socket, head, (opened) => take(opened.on('error', () => {})))
  }
}
