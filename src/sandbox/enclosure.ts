import { rename, rmdir } from 'node:fs/promises'
import { join } from 'node:path'
import { Cleanup } from '../base/cleanup.ts'
import { messageOf } from '../base/error.ts'
import { Door } from './door.ts'
import { mayAnswer } from './listening.ts'
import { type Resident, moveIn, proxyPortBeside } from './neighbours.ts'
import { directPorts } from './network.ts'
import type { Enclosure, EnclosureSpec, Sandbox } from './seam.ts'
import { raiseServer } from './server.ts'
import { shareTmp } from './shared-tmp.ts'
import { listenAt } from './socket.ts'
import type { Walls } from './walls.ts'

const residents = new WeakMap<Enclosure, Resident>()

export function sandboxOf(walls: Walls): Sandbox {
  return {
    backend: walls.backend,
    keepsApart: walls.network === 'own' && !walls.joins,
    enclose: (spec) => enclose(walls, spec),
  }
}

/** Until a command rings its bell, an enclosure is a few small files and a socket. */
async function enclose(walls: Walls, spec: EnclosureSpec): Promise<Enclosure> {
  const door = new Door(spec.scratch, walls.streams)
  const cleanup = new Cleanup()
  const tmp = spec.tmp ? shareTmp(spec.tmp, [...spec.mounts, ...door.mounts], cleanup) : undefined
  const ports = directPorts(spec)
  const resident: Resident = {
    scratch: door.scratch,
    ports,
    proxyPort: proxyPortBeside(ports),
    isUp: false,
    blocked: new Set(),
    doubted: new Set(),
    unanswered: new Set(),
    raise: () =>
      (resident.raised ??= raiseServer({ walls, spec, door, resident, cleanup, tmp }).then(() => '', messageOf)),
  }
  if (spec.neighbour && walls.joins) moveIn(resident, residents.get(spec.neighbour)!)
  let started: Promise<string> | undefined
  const startOnce = (): Promise<string> =>
    (started ??= start(resident, door)
      .catch(messageOf)
      .then((problem) => {
        if (problem) resident.failure = `could not start: ${problem}`
        return problem
      }))
  await listenAt(join(door.front, 'bell'), cleanup, (caller) => {
    void startOnce().then((problem) => caller.resume().end(problem))
  })
  const enclosure: Enclosure = {
    launcher: door.launcher,
    limits: walls.limits,
    lend: async (commands, variables = []) => door.lend(commands, variables),
    warmUp: async () => void (await startOnce()),
    failure: () => resident.failure,
    blockedHosts: () => [...resident.blocked].filter(mayAnswer),
    doubtedPorts: () => [...resident.doubted],
    unansweredPorts: () => [...resident.unanswered],
    lostFolders: () => resident.lostFolders?.() ?? [],
    async close() {
      const closed = Promise.resolve('it has been closed')
      await Promise.all([(started ??= closed), (resident.raised ??= closed)])
      resident.isUp = false
      const failures = await cleanup.run()
      if (failures.length > 0) throw new Error(failures.join('\n'))
    },
  }
  residents.set(enclosure, resident)
  return enclosure
}

async function start({ raise, neighbour }: Resident, door: Door): Promise<string> {
  const problem = await raise()
  if (problem) return problem
  // A command could otherwise take a port that the neighbour is yet to listen at, and pose as what answers there.
  if (neighbour?.ports.length) await neighbour.raise()
  await rename(join(door.porch, 'socket'), join(door.front, 'socket'))
  await rmdir(door.porch)
  return ''
}
