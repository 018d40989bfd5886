// Failed connections that no proxy saw. One to `localhost` is our doing only if this machine has a server there:
// otherwise the room was to start it, or has the wrong port.
import { isDeepStrictEqual } from 'node:util'
import { isLocalhost, parseHost, spellings } from '../../base/loopback.ts'
import type { Step } from '../../record/schema.ts'
import { mayAnswer } from '../../sandbox/listening.ts'
import { isListed } from '../../sandbox/network.ts'
import { NAMELESS_FAILURE, type Scene } from './scene.ts'

/** What `unreachable` gives for a failure that does not say where. */
export const SOME_HOST = 'a host'

const NAMED_FAILURE = /(?:ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNREFUSED|Could not resolve host:) ([\w.-]+(?::\d+)?)/
const REFUSED = /ECONNREFUSED|connection[ _]refused|fetch failed|failed to connect|cannot be reached from here/i
const ADDRESS = /(?:\b(?:localhost|127\.0\.0\.1|0\.0\.0\.0)|::1)[\]'")]*(?::|,? port[ =])(\d{2,5})\b/g

/** The unlisted host that a step could not reach. `settings` are the places that its program was pointed to. */
export function unreachable(
  step: Step,
  { confined }: Scene,
  network: string[],
  settings: string[] = [],
): string | undefined {
  const { output, outcome } = step
  if (!confined || outcome !== 'error') return undefined
  const host = NAMED_FAILURE.exec(output)?.[1]
  if (host && !isLocalhost(host)) return lists(network, host) ? undefined : host
  const tried = REFUSED.test(output)
    ? [localIn(output), askedFor(step), settings].find(({ length }) => length > 0)
    : undefined
  if (tried) return withheldAmong(tried, network)[0]
  // With hosts listed, a nameless failure may as well be one of theirs.
  return network.length === 0 && NAMELESS_FAILURE.test(output) ? SOME_HOST : undefined
}

/** The ports of `localhost` that the product's settings point to. */
export function servicesOf({ config: { product }, servers, confined }: Scene): string[] {
  const programs = servers.flatMap(({ settings }) =>
    'url' in settings || settings.replay ? [] : [settings.args, settings.env],
  )
  return confined ? localIn(JSON.stringify([product.env, product.cli, programs])) : []
}

export function withheldAmong(hosts: string[], network: string[]): string[] {
  return hosts.filter((host) => !lists(network, host) && mayAnswer(host))
}

/** The walls never change, so they did not fail a call that worked later. */
export function workedLater({ n, kind, tool, target, input }: Step, steps: Step[]): boolean {
  const repeats = (later: Step): boolean =>
    later.tool === tool && (kind === 'shell' ? later.target.includes(target) : isDeepStrictEqual(later.input, input))
  return steps.some((later) => later.n > n && later.outcome === 'ok' && !REFUSED.test(later.output) && repeats(later))
}

/** Why the room is not measured, if its sides have a loopback each, and one may have called the other's server. */
export function failedCrossing(steps: Step[], scene: Scene): string | undefined {
  if (!scene.apart) return undefined
  const listed = [...scene.config.product.network, ...scene.config.room.network]
  const step = steps.find((each) => {
    if ((each.kind !== 'shell' && each.kind !== 'mcp') || workedLater(each, steps)) return false
    const named = [...localIn(each.output), ...askedFor(each)]
    if (named.length === 0) return REFUSED.test(each.output) && each.outcome === 'error'
    return (REFUSED.test(each.output) || each.outcome === 'error') && named.some((host) => !lists(listed, host))
  })
  return (
    step &&
    `Step ${step.n} may have failed because neither side of a room can reach a server that the other starts: ` +
      "this machine's bwrap is setuid, or its processor is not x86-64 or arm64. " +
      'Start the server with product.start, and list localhost:PORT in product.network and room.network.'
  )
}

function askedFor({ target, input }: Step): string[] {
  return localIn(`${target} ${JSON.stringify(input)}`)
}

function localIn(text: string): string[] {
  return [...new Set(Array.from(text.matchAll(ADDRESS), ([, port]) => `localhost:${port}`))]
}

function lists(network: string[], host: string): boolean {
  const { port = 443 } = parseHost(host)
  return spellings(host).some((each) => isListed(network, each, port))
}
