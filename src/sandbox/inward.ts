// A proxy's way to a server that the room started, such as a dev server.
import { request as send, type IncomingMessage, type Server, type ServerResponse } from 'node:http'
import type { Duplex } from 'node:stream'
import { pipeline } from 'node:stream/promises'
import { isLocalhost } from '../base/loopback.ts'

/** Connects to a port of the room's loopback, if something listens there. */
export type Dial = (port: number) => Promise<Duplex | undefined>

/** Has a proxy try the room's own servers for `localhost`, before it does what it otherwise would. */
export function tryInsideFirst(proxy: Server, dial: Dial): void {
  const reach = async (address: string): Promise<Duplex | undefined> => {
    const url = URL.canParse(address) ? new URL(address) : undefined
    return url?.port && isLocalhost(url.hostname) ? dial(Number(url.port)).catch(() => undefined) : undefined
  }
  const [[onRequest], [onConnect]] = [proxy.listeners('request'), proxy.listeners('connect')]
  proxy.removeAllListeners('request').on('request', async (request, response) => {
    const far = await reach(request.url!)
    if (far) forward(request, response, new URL(request.url!), far)
    else onRequest!(request, response)
  })
  proxy.removeAllListeners('connect').on('connect', async (request, near, head) => {
    near.on('error', () => {})
    const far = await reach(`tcp://${request.url}`)
    if (!far) return void onConnect!(request, near, head)
    near.unshift(head)
    tunnel(near, far)
  })
}

/** Passes on a request that came to a proxy. */
export function forward(request: IncomingMessage, response: ServerResponse, url: URL, far: Duplex): void {
  const { 'proxy-connection': _, ...headers } = request.headers
  const options = { method: request.method, path: url.pathname + url.search, createConnection: () => far }
  const onward = send({ ...options, headers: { ...headers, connection: 'close' } }, (answer) => {
    passBack(answer, response).catch(() => response.destroy())
  })
  response.on('close', () => far.destroy())
  request.pipe(onward.on('error', () => response.destroy()))
}

async function passBack(answer: IncomingMessage, response: ServerResponse): Promise<void> {
  await pipeline(answer, response.writeHead(answer.statusCode!, answer.rawHeaders))
}

/** Answers a proxy's CONNECT, which is how HTTPS and WebSockets go. */
export function tunnel(near: Duplex, far: Duplex): void {
  // It may have hung up while the server was dialled.
  if (near.destroyed) return void far.destroy()
  near.write('HTTP/1.1 200 OK\r\n\r\n')
  near.on('close', () => far.destroy())
  near.pipe(far).pipe(near)
}
