// Every call to the product's MCP servers passes through the host, where the rules for live services hold.
import type { Tool } from '@modelcontextprotocol/sdk/types.js'
import { isLoopback } from '../base/loopback.ts'
import { QualityLoopError } from '../base/error.ts'
import { createMask } from '../base/mask.ts'
import { connect, type Connection } from '../mcp/connection.ts'
import { notingDialogs } from '../mcp/dialogs.ts'
import { relay } from '../mcp/relay.ts'
import { checkToolNames, withRules } from '../mcp/rules.ts'
import { openTape, recording, replaying, type Wording } from '../mcp/tape.ts'
import { listTools } from '../mcp/tools.ts'
import { fillValues } from './command.ts'
import type { RoomPlan } from './furnish.ts'
import type { ProductSide } from './sides/product-side.ts'
import { secretsOf } from './secrets.ts'
import type { Server } from '../surface/servers.ts'

export interface Gateway extends Server {
  url: string
  /** The tools that put a question to the user, and got no answer. */
  unanswered: Set<string>
  trouble(): string | undefined
  close(): Promise<void>
}

/** Starts a server for one room, and serves it to the agent. */
export async function openGateway(server: Server, plan: RoomPlan, side: ProductSide | undefined): Promise<Gateway> {
  const connection = await start(server, plan, side)
  const unanswered = new Set<string>()
  const served = await relay(
    withRules(notingDialogs(connection, unanswered), { ...server.settings, live: isLive(server, plan) }),
  )
  plan.cleanup.add(`stop serving ${server.setting}`, served.close)
  return { ...server, url: served.url, unanswered, trouble: connection.trouble, close: connection.close }
}

/** Starts a server just to see that it does, and what it offers. */
export async function inspectServer(server: Server, plan: RoomPlan, side: ProductSide | undefined): Promise<Tool[]> {
  const connection = await start(server, plan, side)
  const tools = await listTools(server.name, connection).finally(connection.close)
  checkToolNames(server.setting, server.settings, tools)
  return tools
}

async function start(server: Server, plan: RoomPlan, side: ProductSide | undefined): Promise<Connection> {
  const { name, setting, settings } = server
  const { site, folders, fill, cleanup } = plan
  const file = settings.replay ?? settings.record
  const tape = file && (await site.once(['tape', file], () => openTape(file)))
  if (tape && settings.replay) {
    if (!tape.isEmpty && !settings.record) return replaying(tape, wording(plan))
    const message = `${setting}.replay needs a file of answers at ${file}. Run once with record alone, then with replay alone.`
    throw new QualityLoopError('bad-config', message)
  }
  const direct = await connect(
    name,
    'url' in settings
      ? { url: fill(settings.url), headers: fillValues(settings.headers, fill) }
      : { command: side!.launcher(side!.command(setting), fillValues(settings.env, fill)), cwd: folders.work },
  )
  const connection = tape ? recording(direct, tape, wording(plan)) : direct
  cleanup.add(`stop ${setting}`, connection.close)
  return connection
}

/** Whether a call could change something beyond this machine. */
function isLive({ settings }: Server, { site, config, fill }: RoomPlan): boolean {
  if (settings.replay) return false
  if ('url' in settings) return !isLoopback(new URL(fill(settings.url)).host)
  // A container that the product starts has a network of its own.
  if (/(?:^|\/)(?:docker|podman)$/.test(settings.command)) return true
  if (config.product.network.some((host) => !isLoopback(fill(host)))) return true
  // Unconfined, it can reach anything. With a private home, only a variable can give it an account.
  const variables = Object.values({ ...config.product.env, ...settings.env }).filter(Boolean)
  return site.choice.sandbox.backend === 'none' && variables.length > 0
}

function wording({ config, folders: { root, id } }: RoomPlan): Wording {
  const mask = createMask(secretsOf(config))
  return {
    general: (text) => mask(text).replaceAll(root, '{{folder}}').replaceAll(id, '{{room}}'),
    particular: (text) => text.replaceAll('{{folder}}', () => root).replaceAll('{{room}}', id),
  }
}
