// What our own settings kept from the room, so that it is never blamed on the product.
import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import which from 'which'
import { credentialsIn } from '../base/mask.ts'
import { oneLine } from '../base/text.ts'
import type { Config } from '../config/resolve.ts'
import { NOT_ALLOWED } from '../mcp/rules.ts'
import { NOT_RECORDED } from '../mcp/tape.ts'
import type { Step, Withheld } from '../record/schema.ts'
import { isListed } from '../sandbox/network.ts'
import type { Server } from './servers.ts'
import { isLoopback } from './side.ts'
import type { Surface } from './surface.ts'

export interface Scene {
  config: Config
  surface: Surface
  servers: Server[]
  shell: boolean
  /** The variables that reach the CLI from the room's shell. */
  lent: string[]
  /** Whether the network was really shut. */
  confined: boolean
  /** The hosts that each side was refused. */
  blocked: { room: string[]; product: string[] }
}

const OPTIONAL_TOOLS =
  /^(?:Web(?:Fetch|Search)|NotebookEdit|Monitor|AskUserQuestion|(?:Enter|Exit)(?:PlanMode|Worktree))$/
const MISSING_PROGRAM =
  /([\w.+-]+)['’]?: (?:command not found|not found)|env: ['‘]?([\w.+-]+)['’]?: No such file|No such file or directory: '([\w.+-]+)'|spawn(?:Sync)? ([\w.+-]+) ENOENT/g
const MISSING_MODULE = /No module named '?(\w+)|Cannot find (?:module|package) '((?:@[\w.-]+\/)?\w[\w.-]*)/g
const VARIABLE = /\b[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\b|\bTOKEN\b/g
const UNSET = /\b(?:set|unset|missing|required?|needs?|undefined|not defined|export|KeyError|environment)\b/i
const NO_NETWORK =
  /(?:ENOTFOUND|EAI_AGAIN|ENETUNREACH|ECONNREFUSED|Could not resolve host:) ([\w.-]+(?::\d+)?)|fetch failed|Connection refused|dial tcp|Temporary failure in name resolution|Network is unreachable/
const USAGE_ERROR =
  /\busage:|(?:unknown|unrecognized|invalid|missing required) (?:option|command|flag|argument|param)|validation error/i

export function withheldFrom(steps: Step[], scene: Scene): Withheld[] {
  const hosts = (side: 'room' | 'product'): Withheld[] =>
    scene.blocked[side].map((name) => ({
      what: 'host',
      name,
      setting: `${side}.network`,
      step: steps.find((step) => `${step.target} ${step.output}`.includes(name.replace(/:\d+$/, '')))?.n,
    }))
  const inSteps = steps.flatMap((step) => withheldIn(step, scene).map((item) => ({ ...item, step: step.n })))
  return [...inSteps, ...hosts('room'), ...hosts('product')]
}

/** Why the room is not measured, if a call to the product failed for want of a host that we blocked. */
export function blockedCall(steps: Step[], scene: Scene): string | undefined {
  for (const step of steps) {
    if (
      step.outcome !== 'error' ||
      !callsProduct(step, scene) ||
      [NOT_ALLOWED, NOT_RECORDED].some((text) => step.output.includes(text))
    )
      continue
    const refused = USAGE_ERROR.test(step.output) ? [] : [...scene.blocked.product, ...unlistedServices(scene)]
    const host = refused.join(', ') || unreachable(step, scene, scene.config.product.network)
    if (host)
      return `Step ${step.n} failed when the product was refused ${host}. Add it to product.network.\n${oneLine(step.output, 300)}`
  }
  return undefined
}

/** Services of this machine that the product's settings point to. No proxy sees a refused connection to one. */
function unlistedServices({ config: { product }, servers, confined }: Scene): string[] {
  const programs = servers.flatMap(({ settings }) =>
    'url' in settings || settings.replay ? [] : [settings.args, settings.env],
  )
  const named = JSON.stringify([product.env, product.cli, programs]).match(/(?:localhost|127\.0\.0\.1):\d+/g) ?? []
  return confined ? [...new Set(named)].filter((host) => !lists(product.network, host)) : []
}

function lists(network: string[], host: string): boolean {
  const [name = '', port = '443'] = host.split(':')
  const names = isLoopback(name) ? ['localhost', '127.0.0.1'] : [name]
  return names.some((each) => isListed(network, each, Number(port)))
}

function withheldIn(step: Step, scene: Scene): Withheld[] {
  const { kind, tool, outcome, output, target } = step
  if (outcome === 'invalid' && kind === 'shell' && !scene.shell)
    return [{ what: 'tool', name: tool, setting: 'room.shell' }]
  if (outcome === 'invalid' && OPTIONAL_TOOLS.test(tool) && !scene.config.room.tools.includes(tool)) {
    return [{ what: 'tool', name: tool, setting: 'room.tools' }]
  }
  if (outcome === 'refused' && kind === 'fetch' && URL.canParse(target)) {
    return [{ what: 'host', name: new URL(target).host, setting: 'room.network' }]
  }
  const server = scene.servers.find(({ name }) => tool.startsWith(`mcp:${name}/`))
  if (server && output.includes(NOT_ALLOWED)) return [{ what: 'tool', name: tool, setting: `${server.setting}.allow` }]
  if (server && output.includes(NOT_RECORDED))
    return [{ what: 'answer', name: tool, setting: `${server.setting}.replay` }]
  // A pipe hides a command's failure, so a shell step counts whatever its exit status.
  return kind === 'shell' || (server && outcome === 'error') ? missingIn(step, scene) : []
}

function missingIn(step: Step, scene: Scene): Withheld[] {
  const { config, surface } = scene
  const output = step.output.slice(-20_000)
  const side = callsProduct(step, scene) ? 'product' : 'room'
  const named = (pattern: RegExp): string[] => [
    ...new Set([...output.matchAll(pattern)].map((match) => match.slice(1).find(Boolean) ?? match[0])),
  ]
  // A program that this machine lacks too is no doing of ours, and nor is a module that the skill itself should ship.
  const programs = named(MISSING_PROGRAM).filter((name) => isInstalled(name, config.root))
  const modules = named(MISSING_MODULE).filter(
    (name) => !surface.files.some(({ source }) => source.split(/[/.]/).includes(name)),
  )
  const variables =
    step.outcome === 'error' ? named(VARIABLE).filter((name) => isUnpassed(name, config[side].env, output)) : []
  const host = side === 'room' && scene.blocked.room.length === 0 && unreachable(step, scene, config.room.network)
  return [
    ...[...programs, ...modules].map((name): Withheld => ({ what: 'program', name, setting: `${side}.paths` })),
    ...variables.map((name): Withheld => ({ what: 'variable', name, setting: `${side}.env` })),
    ...unlent(step, scene).map((name): Withheld => ({ what: 'variable', name, setting: 'room.env' })),
    ...(host ? [{ what: 'host', name: host, setting: 'room.network' } as const] : []),
  ]
}

/** What `NAME=value greet` set, and the CLI never got. */
function unlent({ target }: Step, { config, lent }: Scene): string[] {
  return [...target.matchAll(/\b([A-Z]\w+)=\S* +(?=(?:\w+=\S* +)*([\w.-]+))/g)].flatMap(
    ([, name = '', program = '']) => (Object.hasOwn(config.product.cli, program) && !lent.includes(name) ? name : []),
  )
}

function callsProduct({ kind, target }: Step, { config }: Scene): boolean {
  return (
    kind === 'mcp' ||
    (kind === 'shell' && target.split(/[\s;&|()`]+/).some((word) => Object.hasOwn(config.product.cli, word)))
  )
}

/** The host that a program without proxy support says it could not reach. */
function unreachable({ output, outcome }: Step, { confined }: Scene, listed: string[]): string | undefined {
  const match = confined && outcome === 'error' ? NO_NETWORK.exec(output) : null
  // With hosts listed, the proxy has the names of those it refused: a nameless failure is then something else.
  const host = match && (match[1] ?? (listed.length === 0 ? 'a host' : undefined))
  return host && !lists(listed, host) ? host : undefined
}

function isInstalled(program: string, root: string): boolean {
  const inProject = ['node_modules/.bin', ...readdirSync(root).map((name) => join(name, 'bin'))]
  return (
    inProject.some((bin) => existsSync(join(root, bin, program))) || which.sync(program, { nothrow: true }) !== null
  )
}

/** The user has it, or it is a credential, which a room is never given unasked. */
function isUnpassed(name: string, passed: Config['room']['env'], output: string): boolean {
  const known = name in process.env || name in passed || name in credentialsIn({ [name]: '' })
  return known && passed[name] === undefined && UNSET.test(output)
}
