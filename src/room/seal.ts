import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import type { Duplex } from 'node:stream'
import type { Workplace } from '../agent/seam.ts'
import { QualityLoopError } from '../base/error.ts'
import type { Given, Message, Step, Withheld } from '../record/schema.ts'
import { dialInside } from '../sandbox/dial.ts'
import type { Limits } from '../sandbox/seam.ts'
import { openAgentSide, readableToolchains } from './sides/agent-side.ts'
import { checkBaseline, skillSeen } from './baseline.ts'
import { withFolders, type RoomPlan } from './furnish.ts'
import { checkRequirements, startServers } from './inspect.ts'
import { NOTHING_INSTALLED, installSurface, instructionsFor } from './install.ts'
import { lackingOfPlugin, unansweredDialogs } from './blame/lacking.ts'
import { openProductSide } from './sides/product-side.ts'
import type { Scene } from './blame/scene.ts'
import { wantsShell } from '../surface/surface.ts'
import { droppedConnection, failedSide, hinderedCall } from './blame/trouble.ts'
import { variablesFor } from './sides/variables.ts'
import { hooksWithheld, withheldFrom } from './blame/withheld.ts'

export interface Room {
  workplace: Workplace
  given: Given
  /** Where `product.docs` lie, to tell the agent. */
  manuals: string[]
  limits: Partial<Limits>
  /** Starts both sides ahead of need, where the agent has the product's CLI and is all but sure to run it. */
  warmUp(): Promise<void>
  /** Connects to a server that either side started. */
  dial(port: number): Promise<Duplex | undefined>
  /** Ends both sides. */
  stop(): Promise<void>
  withheld(steps: Step[], messages?: Message[]): Withheld[]
  /** Why the room is not measured: a side or a server died, our walls made a product call fail, or a baseline saw a skill. */
  trouble(steps: Step[]): string | undefined
}

export interface SealPlan extends RoomPlan {
  arm: 'product' | 'baseline'
  /** The agent cannot work without a shell. */
  needsShell: boolean
  /** Loopback ports that the product side may reach, such as a page's origin. */
  ports: number[]
  /** Those that the agent side may reach. */
  roomPorts?: number[]
  /** What the agent's own program needs inside the sandbox: see `Agent.programFiles`. */
  programFiles?: string[]
}

/** Builds both sides of a furnished room, and what its agent needs in order to start. */
export async function sealRoom(given: SealPlan): Promise<Room> {
  const plan = withFolders(given)
  const { site, config, folders, arm, ports, roomPorts = [], programFiles } = plan
  const { surface, choice } = site
  const { room, product } = config
  const shell = plan.needsShell || wantsShell(config, surface)
  const hooks = arm === 'product' && surface.hasHooks
  if (choice.missing && (shell || hooks)) {
    throw new QualityLoopError(
      'no-sandbox',
      `A room with ${shell ? 'a shell' : 'hooks'} needs a sandbox. ${choice.missing}`,
    )
  }
  if (arm === 'baseline') checkBaseline(folders, surface)
  const lend = shell && room.shell !== false

  const installed = arm === 'product' ? await installSurface(plan, shell || hooks) : NOTHING_INSTALLED
  const side = await openProductSide(plan, ports, installed.paths)
  const beside = shell || hooks
  const confinement = choice.missing
    ? undefined
    : await openAgentSide(plan, { surface: installed, product: side, lend, beside, ports: roomPorts, programFiles })
  if (confinement) await checkRequirements(plan, confinement.enclosure)
  const { tools, servers } = await startServers(plan, side)

  const { work, home, tmp } = folders
  const scratch = join(folders.scratch, 'state')
  mkdirSync(scratch)
  const exposed = confinement?.spec.mounts.flatMap(({ path, access }) => (access === 'hide' ? [] : path)) ?? []
  const lendsCli = lend && Object.keys(product.cli).length > 0
  const confined = choice.sandbox.backend !== 'none'
  const lent = lendsCli ? await variablesFor(plan) : []
  const toolsOf = (server: string): string[] => tools.flatMap((tool) => (tool.server === server ? tool.name : []))
  const openedMs = Date.now()
  const scene = (): Scene => ({
    config,
    surface,
    servers,
    shell,
    lent,
    hidden: side?.hidden ?? [],
    confined,
    apart: !!side && beside && !!choice.sandbox.keepsApart,
    blocked: { room: confinement?.enclosure.blockedHosts() ?? [], product: side?.enclosure.blockedHosts() ?? [] },
    unanswered: [confinement, side].flatMap((each) => each?.enclosure.unansweredPorts() ?? []),
    replaced: { room: confinement?.enclosure.lostFolders() ?? [], product: side?.enclosure.lostFolders() ?? [] },
    openedMs,
  })
  return {
    workplace: {
      cwd: work,
      home,
      tmp,
      scratch,
      readable: [...installed.paths, ...readableToolchains(plan, side)],
      writable: [work, home, tmp],
      mcp: Object.fromEntries(servers.map(({ name, url }) => [name, { url, tools: toolsOf(name) }])),
      bundle: installed.bundle,
      instructions: instructionsFor(installed, work),
      shell,
      confinement,
      delegation: room.subagents,
      tools: room.tools,
      hosts: room.network.map(plan.fill),
    },
    given: {
      skills: installed.skills.map((skill) => ({ ...skill })),
      docs: installed.docs,
      cli: lend ? Object.keys(product.cli) : [],
      mcp: tools,
      shell,
      folders: [...new Set([work, home, tmp, ...installed.paths, ...exposed])],
      work,
      home,
    },
    manuals: installed.manuals,
    limits: (confinement ?? side)?.enclosure.limits ?? {},
    async warmUp() {
      if (!lendsCli) return
      for (const each of [confinement, side]) await each?.enclosure.warmUp()
    },
    async dial(port) {
      // The browser is the product's, so it gets that side's ports. Unconfined, it would get any of this machine's.
      const from = side ?? (shell ? confinement : undefined)
      return from && confined ? dialInside(from.enclosure, port) : undefined
    },
    async stop() {
      await Promise.all([confinement?.enclosure.close(), ...servers.map((server) => server.close())])
      await side?.enclosure.close()
    },
    withheld: (steps, messages = []) => [
      ...withheldFrom(steps, scene()),
      ...(hooks ? hooksWithheld(messages, scene()) : []),
      ...(arm === 'product' && surface.plugin ? lackingOfPlugin(surface.plugin, config, steps) : []),
      ...unansweredDialogs(steps, servers),
    ],
    trouble: (steps) =>
      failedSide('product', side?.enclosure.failure()) ??
      failedSide('agent', confinement?.enclosure.failure()) ??
      servers.map((server) => server.trouble()).find(Boolean) ??
      droppedConnection([confinement, side].flatMap((each) => each?.enclosure.doubtedPorts() ?? [])) ??
      hinderedCall(steps, scene()) ??
      (arm === 'baseline' ? skillSeen(steps, surface) : undefined),
  }
}
