/** The names under which programs call a server of their own machine. */
export const LOCALHOST = ['localhost', '127.0.0.1', '::1', '0.0.0.0']

/** Splits `name` or `name:port`. The name loses its case, its brackets and a last dot. */
export function parseHost(host: string): { name: string; port?: number } {
  const [, name = host, port] = /^([^:]*|\[.*\]):(\d+)$/.exec(host) ?? []
  return { name: name.toLowerCase().replace(/^\[|[\].]$/g, ''), port: port ? Number(port) : undefined }
}

/** Whether a host, with or without a port, is `localhost` under any of its names. */
export function isLocalhost(host: string): boolean {
  return LOCALHOST.includes(parseHost(host).name)
}

/** Whether a host is on this machine. The other 127 addresses are, though a server at `localhost` does not answer there. */
export function isLoopback(host: string): boolean {
  return isLocalhost(host) || /^127(?:\.\d+){3}$/.test(parseHost(host).name)
}

/** The port of `localhost:PORT`, under any of its names. */
export function localPort(host: string): number | undefined {
  return isLocalhost(host) ? parseHost(host).port : undefined
}

/** Every way to write a host. Only `localhost` has more than one. */
export function spellings(host: string): string[] {
  if (!isLocalhost(host)) return [host]
  const { port } = parseHost(host)
  return LOCALHOST.map((name) => `${name.includes(':') ? `[${name}]` : name}${port ? `:${port}` : ''}`)
}
