import { isLocalhost } from '../../base/loopback.ts'
import { portablePath } from '../../base/paths.ts'
import { oneLine } from '../../base/text.ts'
import { NOT_ALLOWED } from '../../mcp/rules.ts'
import { NOT_RECORDED } from '../../mcp/tape.ts'
import type { Step } from '../../record/schema.ts'
import { failedOnRebuild } from './rebuilt.ts'
import { callsProduct, hostsMissed, type Scene } from './scene.ts'
import { uninstalled } from './uninstalled.ts'
import { SOME_HOST, failedCrossing, servicesOf, unreachable, withheldAmong, workedLater } from './unreached.ts'

const USAGE_ERROR =
  /\busage:|(?:unknown|unrecognized|invalid|missing required) (?:option|command|flag|argument|param)|validation error/i

/** Why the room is not measured, if our own walls or an unready checkout made a call to the product fail. */
export function hinderedCall(steps: Step[], scene: Scene): string | undefined {
  const rebuilt = failedOnRebuild(steps, scene)
  if (rebuilt) return rebuilt
  const wasSent = ({ output }: Step): boolean => !output.includes(NOT_ALLOWED) && !output.includes(NOT_RECORDED)
  for (const step of steps.filter((each) => each.outcome === 'error' && callsProduct(each, scene) && wasSent(each))) {
    const cause =
      uninstalled(step, scene) ??
      refusedWrite(step, scene) ??
      refusedFixture(step, scene) ??
      refusedHost(step, scene) ??
      (workedLater(step, steps) ? undefined : unreachedHost(step, scene))
    if (cause) return `Step ${step.n} failed when the product ${cause}\n${oneLine(step.output, 300)}`
  }
  return failedCrossing(steps, scene)
}

export function failedSide(side: 'agent' | 'product', failure: string | undefined): string | undefined {
  return failure && `The sandbox of the room's ${side} side ${failure}`
}

/** Why the room is not measured, if a side dropped a connection that may have been its own. */
export function droppedConnection([port]: number[]): string | undefined {
  if (!port) return undefined
  return (
    `The sandbox dropped a connection to port ${port}, since it could not tell which side of the room made it: ` +
    'the program had hung up already, or hides its open files. ' +
    'If you listed that port, list it in both room.network and product.network.'
  )
}

/** A write that the agent asked for is a reach, and not this. */
function refusedWrite({ output, input }: Step, { config: { root } }: Scene): string | undefined {
  const tried = output.split('\n').some((line) => /read-only file system/i.test(line) && line.includes(root))
  if (!tried || JSON.stringify(input).includes(root)) return undefined
  return 'could not write to the project. Point its data at {{home}} or {{work}}, in its arguments or product.env.'
}

/** Likewise, one that the agent asked for is a reach. */
function refusedFixture({ output, input }: Step, { config, hidden, confined }: Scene): string | undefined {
  const refusals = output.split('\n').filter((line) => /no such file|permission denied|not permitted/i.test(line))
  const fixture = hidden.find(
    (path) =>
      refusals.some((line) => line.includes(path)) && !JSON.stringify(input).includes(portablePath(path, config.root)),
  )
  if (!confined || !fixture) return undefined
  return `could not read ${portablePath(fixture, config.root)}, which is hidden as a fixture. Add it to product.paths.`
}

/** Products word a refused connection in any way, so every failure counts that is not plainly about usage. */
function refusedHost(step: Step, scene: Scene): string | undefined {
  const refused = USAGE_ERROR.test(step.output) ? [] : hostsMissed([step], scene)
  return refused.length > 0 ? adviceOn(refused) : undefined
}

function unreachedHost(step: Step, scene: Scene): string | undefined {
  const [down] = USAGE_ERROR.test(step.output) ? [] : scene.unanswered
  if (down) {
    return (
      `found no server at localhost:${down}, which is listed and so leads to this machine. Start it here. ` +
      'If the room should start its own, take the port out of product.network and room.network.'
    )
  }
  const { network } = scene.config.product
  const services = servicesOf(scene)
  const withheld = USAGE_ERROR.test(step.output) ? [] : withheldAmong(services, network)
  if (withheld.length > 0) return adviceOn(withheld)
  const host = unreachable(step, scene, network, services)
  if (host !== SOME_HOST) return host && adviceOn([host])
  if (failedCrossing([step], scene)) return undefined
  return (
    'could not connect, and did not say where. If it needs a server outside the room, add that to product.network. ' +
    'If the room was to start the server, give its localhost:PORT in the error or in product.env.'
  )
}

function adviceOn(hosts: string[]): string {
  const otherwise = ' If the room was to start its own server there, stop the one on this machine instead.'
  return `was refused ${hosts.join(', ')}. Add it to product.network.${hosts.some(isLocalhost) ? otherwise : ''}`
}
