import { isLoopback } from './loopback.ts'
import type { Env } from './process.ts'

/** A `fetch` for one service, through the proxy that the variables name for it. Node's own ignores them. */
export async function fetchFor(address: string, env: Env): Promise<typeof fetch> {
  const proxy = proxyFor(new URL(address), env)
  if (!proxy) return fetch
  const undici = await import('undici')
  const dispatcher = new undici.ProxyAgent(proxy.includes('://') ? proxy : `http://${proxy}`)
  // Node's own `fetch` may be of a version that does not take this dispatcher.
  const proxied: typeof undici.fetch = (url, init) => undici.fetch(url, { ...init, dispatcher })
  return proxied as unknown as typeof fetch
}

export function proxyFor({ protocol, hostname, port }: URL, env: Env): string | undefined {
  const read = (name: string): string | undefined => env[name] || env[name.toUpperCase()]
  const isSecure = protocol === 'https:'
  const covers = (entry: string): boolean =>
    entry === '*' ||
    [hostname, `${hostname}:${port || (isSecure ? 443 : 80)}`].some((host) =>
      `.${host}`.endsWith(entry.replace(/^\*?\.?/, '.')),
    )
  const direct =
    read('no_proxy')
      ?.toLowerCase()
      .match(/[^\s,]+/g) ?? []
  return isLoopback(hostname) || direct.some(covers)
    ? undefined
    : (isSecure && read('https_proxy')) || read('http_proxy')
}
