import { once } from 'node:events'
import { link, mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import type { Cleanup } from '../base/cleanup.ts'
import { type Child, launch } from '../base/process.ts'
import { dialInside } from './dial.ts'
import { type Door, PERL, copyAsset, encodeLists } from './door.ts'
import type { Dial } from './inward.ts'
import { watchMounts, withListings } from './listing.ts'
import { layOut } from './mounts.ts'
import { type Resident, listeners, noteDropped } from './neighbours.ts'
import { type Network, carryPorts, directPorts, openNetwork } from './network.ts'
import type { EnclosureSpec } from './seam.ts'
import type { SharedTmp } from './shared-tmp.ts'
import type { Walls } from './walls.ts'

interface Parts {
  walls: Walls
  spec: EnclosureSpec
  door: Door
  resident: Resident
  cleanup: Cleanup
  tmp?: () => SharedTmp | undefined
}

const HOMEBREW = process.platform === 'darwin' ? ['/opt/homebrew/bin'] : []
const SYSTEM_PATH = [...HOMEBREW, '/usr/local/bin', '/usr/bin', '/bin', '/usr/local/sbin', '/usr/sbin', '/sbin']
const CLOSING_MS = 10_000

/** Starts an enclosure's first process, serve.pl. No caller reaches it while its socket is in the porch. */
export async function raiseServer(parts: Parts): Promise<void> {
  const { walls, spec, door, resident, cleanup } = parts
  const { porch } = door
  const { neighbour } = resident
  // This is read before the enclosure's own `raised` is set, so the two never wait for each other.
  await neighbour?.raised
  const network = await connect(parts)
  await mkdir(porch)
  const layout = layOut([
    ...spec.mounts,
    ...door.mounts,
    { path: door.inside, access: 'read' },
    { path: porch, access: 'write' },
  ])
  const serve = [PERL, copyAsset('serve.pl', door.inside), door.front, door.inside, porch]
  const listed = spec.project ? withListings(layout, spec.project) : layout
  resident.lostFolders = watchMounts(listed)
  const confined = await walls.confine(serve, {
    layout: listed,
    scratch: door.scratch,
    ports: [...network.routes.values()],
    neighbour: neighbour?.isUp ? neighbour.scratch : undefined,
    tmp: parts.tmp?.(),
  })

  if (confined.sweep) cleanup.add('end what the enclosure left running', confined.sweep)
  const server = launch(confined.command, { cwd: '/', env: confined.env ?? {} })
  cleanup.add('end the enclosure', () => end(server))
  const PATH = [...new Set([...(spec.env.PATH?.split(':') ?? []), ...SYSTEM_PATH])].filter(Boolean).join(':')
  const env = { ...confined.variables, ...spec.env, ...network.variables, PATH }
  const { carried, guarded } = listeners(walls.network === 'own' ? [...network.routes.keys()] : [], resident)
  if (guarded.length > 0) copyAsset('Owner.pm', door.inside)
  const lists = [[door.launcherKey], Object.entries(env).flat(), carried.map(String), guarded.map(String)]
  server.stdin.write(encodeLists(...lists))
  await ready(server, walls)
  void server.exited.then(({ how }) => {
    if (!server.stdin.writableEnded) resident.failure = `stopped: ${walls.backend} ${how}`
  })
  if (!neighbour) return
  createInterface(server.stdout).on('line', (line) => noteDropped(line, resident, directPorts({ hosts: spec.hosts })))
  await link(join(porch, 'socket'), join(door.scratch, 'socket'))
  resident.isUp = true
}

async function connect({ walls, spec, door, resident, cleanup }: Parts): Promise<Network> {
  if (walls.network === 'open') return { routes: new Map(), variables: {} }
  const { inside } = door
  const { blocked, proxyPort, ports, neighbour } = resident
  // What answers at a port that leads outside is no server of the room's.
  const dial: Dial = async (port) =>
    [...ports, ...(neighbour?.ports ?? [])].includes(port) ? undefined : dialInside(door, port)
  if (walls.network === 'filtered') return openNetwork(spec, { inside, blocked, cleanup, dial })
  const network = await openNetwork(spec, { inside, blocked, cleanup, dial, proxyPort })
  await carryPorts(network, inside, cleanup, resident.unanswered)
  return network
}

async function ready(server: Child, { backend }: Walls): Promise<void> {
  let complaint = ''
  const listen = (chunk: Buffer): string => (complaint += chunk.toString())
  server.stderr.on('data', listen)
  const exit = await Promise.race([server.exited, once(server.stdout, 'data').then(() => undefined)])
  server.stderr.off('data', listen)
  if (exit) throw new Error(complaint.trim() || `${backend} ${exit.how}`)
}

// The server ends everything else when its input closes, and is the last to go.
async function end(server: Child): Promise<void> {
  server.stdin.end()
  const timer = setTimeout(() => void server.stop(0), CLOSING_MS)
  await server.exited
  clearTimeout(timer)
}
