// Which ports of this machine have a server. The kernel is asked, so no server is disturbed.
import { execFileSync } from 'node:child_process'
import { textOf } from '../base/disk.ts'
import { isLocalhost, parseHost } from '../base/loopback.ts'

export function listeningPorts(): number[] {
  if (process.platform === 'darwin') {
    return parseListening(
      execFileSync('/usr/sbin/netstat', ['-an', '-p', 'tcp'], { env: {}, maxBuffer: Infinity }).toString(),
    )
  }
  const rows = textOf('/proc/net/tcp') + textOf('/proc/net/tcp6')
  return [...rows.matchAll(/:(\w{4}) 0+:0000 0A /g)].map(([, port]) => parseInt(port!, 16))
}

/** The TCP ports in what macOS's `netstat -an` prints, where a dot comes before the port. */
export function parseListening(table: string): number[] {
  return [
    ...new Set([...table.matchAll(/^tcp\S*\s+\d+\s+\d+\s+\S+\.(\d+)\s.*LISTEN/gm)].map((match) => Number(match[1]))),
  ]
}

/** Whether listing a host could help. A port of `localhost` with no server fails outside the sandbox too. */
export function mayAnswer(host: string): boolean {
  if (!isLocalhost(host)) return true
  const { port } = parseHost(host)
  return listeningPorts().some((each) => (port ? [port] : [80, 443]).includes(each))
}
