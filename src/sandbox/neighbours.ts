// Two enclosures can share a loopback. The first to start makes it, and the other joins.
// Each listens there for its own ways out, and serve.pl lets through only the connections that were made inside it.

/** What an enclosure's neighbour needs of it, and what it has noted. */
export interface Resident {
  scratch: string
  /** The ports of this machine that it may reach. */
  ports: number[]
  /** Starts its server, which runs no command yet. Gives the problem, if any. */
  raise(): Promise<string>
  /** Set as its server begins to start. */
  raised?: Promise<string>
  isUp: boolean
  failure?: string
  blocked: Set<string>
  /** The ports at which a connection was dropped, since there was no telling whose it was. */
  doubted: Set<number>
  unanswered: Set<number>
  lostFolders?(): string[]
  neighbour?: Resident
  proxyPort: number
}

/** Above the ports that Linux hands out, so that no connection of a neighbour's is in the way. */
const PROXY_PORTS = 61_000

/** Where a proxy answers, on a loopback on which `taken` are in use. */
export function proxyPortBeside(taken: number[]): number {
  let port = PROXY_PORTS
  while (taken.includes(port)) port++
  return port
}

export function moveIn(one: Resident, other: Resident): void {
  // One that had started alone would let anybody through its ports.
  if (other.raised || other.neighbour) throw new Error('A neighbour must be unused, and have no other.')
  one.neighbour = other
  other.neighbour = one
  const ports = [...one.ports, ...other.ports]
  other.proxyPort = proxyPortBeside(ports)
  one.proxyPort = proxyPortBeside([...ports, other.proxyPort])
}

/** Which of `ports` an enclosure listens at, and which of those it keeps from its neighbour. */
export function listeners(ports: number[], { neighbour }: Resident): { carried: number[]; guarded: number[] } {
  if (!neighbour) return { carried: ports, guarded: [] }
  const guarded = ports.filter((port) => !neighbour.ports.includes(port))
  return { carried: neighbour.isUp ? guarded : ports, guarded }
}

/** Takes serve.pl's line about a connection that it dropped: the port, and what Owner.pm made of it. */
export function noteDropped(line: string, { ports, doubted, neighbour }: Resident, listed: number[]): void {
  const [word, owner] = line.split(' ')
  const port = Number(word)
  if (owner === 'other' && ports.includes(port)) neighbour?.blocked.add(`localhost:${port}`)
  // Only HTTP goes to a proxy or a page, and a client of that hangs up early only to give up.
  if (owner === 'hidden' || (owner === 'gone' && listed.includes(port))) doubted.add(port)
}
