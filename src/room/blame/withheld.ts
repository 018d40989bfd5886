// What our own settings kept from the room, so that it is never blamed on the product.
import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { globSync } from 'tinyglobby'
import which from 'which'
import { credentialsIn } from '../../base/mask.ts'
import { NOT_ALLOWED } from '../../mcp/rules.ts'
import { NOT_RECORDED } from '../../mcp/tape.ts'
import type { Message, Step, Withheld } from '../../record/schema.ts'
import { callsProduct, hostsMissed, type Scene } from './scene.ts'
import { unreachable } from './unreached.ts'

type Side = keyof Scene['blocked']

const OPTIONAL_TOOL = /^(?:WebFetch|WebSearch|NotebookEdit|Monitor|(?:Enter|Exit)(?:PlanMode|Worktree))$/
const DELEGATION_TOOL = /^(?:Agent|Task\w*|TodoWrite|ToolSearch)$/
const NO_PROGRAM = [
  /(?<![\w./+-])([\w.+-]+): (?:command )?not found/g,
  /env: ['‘]?([\w.+-]+)['’]?: No such file/g,
  /No such file or directory: '([\w.+-]+)'/g,
  /spawn(?:Sync)? ([\w.+-]+) ENOENT/g,
]
/** Programs that a product may fairly count on. Where one is absent, that is this machine's lack. */
const WELL_KNOWN =
  /^(?:python3?|pip3?|pipx|uvx?|pytest|npm|npx|pnpm|yarn|bun|deno|ruby|perl|php|java|go|cargo|gcc|make|git|gh|jq|yq|rg|curl|wget|zip|unzip|sqlite3|docker|ffmpeg|ffprobe|magick|convert|pandoc|soffice|libreoffice|pdftotext|pdftoppm|qpdf|tesseract|dot)$/
/** As Playwright and Puppeteer put it. */
const NO_BROWSER =
  /(?:distribution '[\w-]+' is not found at|Executable doesn't exist at|Could not find(?= Chrom\w+ \(ver)) (\S+)/g
const NO_PYTHON_MODULE = /No module named '?(\w+)/g
const NO_NODE_MODULE = /Cannot find (?:module|package) '((?:@[\w.-]+\/)?\w[\w.-]*)/g
const VARIABLE = /\b([A-Z][A-Z\d]*(?:_[A-Z\d]+)+|TOKEN)\b/g
const UNSET = /\b(?:set|unset|missing|required?|needs?|undefined|not defined|export|KeyError|environment)\b/i
const SET_FOR_PROGRAM = /\b([A-Z]\w+)=\S* +(?=(?:\w+=\S* +)*([\w.-]+))/g

export function withheldFrom(steps: Step[], scene: Scene): Withheld[] {
  const hosts = (side: Side, names: string[]): Withheld[] =>
    names.map((name) => ({
      what: 'host',
      name,
      setting: `${side}.network`,
      step: steps.find((step) => `${step.target} ${step.output}`.includes(name.replace(/:\d+$/, '')))?.n,
    }))
  const inSteps = steps.flatMap((step) =>
    (refusedCall(step, scene) ?? missingIn(step, scene)).map((item) => ({ ...item, step: step.n })),
  )
  return [...inSteps, ...hosts('room', scene.blocked.room), ...hosts('product', hostsMissed(steps, scene))]
}

/** What kept the product's hooks from running: another agent, or a program that the room lacks. */
export function hooksWithheld(messages: Message[], scene: Scene): Withheld[] {
  const { agent } = scene.config.room
  if (agent === 'codex' || agent === 'builtin') return items('hook', ['claude'], 'room.agent')
  const failures = messages.filter(({ from, text }) => from === 'hook' && /^\S+ \(exit \d+\)/.test(text))
  const programs = failures.flatMap(({ text }) => missingPrograms({ output: text }, scene, 'room'))
  return items('hook', [...new Set(programs)], 'room.paths')
}

function refusedCall({ kind, tool, outcome, output, target }: Step, scene: Scene): Withheld[] | undefined {
  if (outcome === 'invalid' && kind === 'shell' && !scene.shell) return items('tool', [tool], 'room.shell')
  if (outcome === 'invalid' && DELEGATION_TOOL.test(tool) && !scene.config.room.subagents) {
    return items('tool', [tool], 'room.subagents')
  }
  if (outcome === 'invalid' && OPTIONAL_TOOL.test(tool) && !scene.config.room.tools.includes(tool)) {
    return items('tool', [tool], 'room.tools')
  }
  if (outcome === 'refused' && kind === 'fetch' && URL.canParse(target)) {
    return items('host', [new URL(target).host], 'room.network')
  }
  const server = scene.servers.find(({ name }) => tool.startsWith(`mcp:${name}/`))
  if (server && output.includes(NOT_ALLOWED)) return items('tool', [tool], `${server.setting}.allow`)
  if (server && output.includes(NOT_RECORDED)) return items('answer', [tool], `${server.setting}.replay`)
  return undefined
}

function missingIn(step: Step, scene: Scene): Withheld[] {
  // A pipe hides a command's failure, so a shell step counts whatever its exit status.
  if (step.kind !== 'shell' && !(step.kind === 'mcp' && step.outcome === 'error')) return []
  const side = callsProduct(step, scene) ? 'product' : 'room'
  const host = side === 'room' && scene.blocked.room.length === 0 && unreachable(step, scene, scene.config.room.network)
  return [
    ...items('program', missingPrograms(step, scene, side), `${side}.paths`),
    ...items('variable', missingVariables(step, scene, side), `${side}.env`),
    ...items('variable', unlentVariables(step, scene), 'room.env'),
    ...items('host', host ? [host] : [], 'room.network'),
  ]
}

/** The modules and programs that a command says it could not find. Only a shell's own status vouches for a program. */
export function missingFrom({ output, code }: { output: string; code?: number }): string[] {
  return namesIn(output, [NO_PYTHON_MODULE, NO_NODE_MODULE, ...(code === 127 ? NO_PROGRAM : [])])
}

/** Whether the project has a module installed. */
export function isInProject(name: string, root: string): boolean {
  const options = { cwd: root, dot: true, onlyFiles: false, expandDirectories: false }
  return (
    existsSync(join(root, 'node_modules', name)) ||
    globSync(`*/lib/python*/site-packages/${name}{,.py}`, options).length > 0
  )
}

/** Of what this machine lacks too, only a browser or a well-known program. Never a module that the product or its skill should have brought. */
function missingPrograms({ output }: Pick<Step, 'output'>, { config: { root }, surface }: Scene, side: Side): string[] {
  const isInstalled = (name: string): boolean =>
    which.sync(name, { nothrow: true }) !== null ||
    readdirSync(root).some((folder) => ['bin', '.bin'].some((bin) => existsSync(join(root, folder, bin, name))))
  const isOwn = (name: string): boolean => surface.files.some(({ source }) => source.split(/[/.]/).includes(name))
  // An agent that tries `python` of its own accord has only guessed.
  const isCountedOn = (name: string): boolean =>
    WELL_KNOWN.test(name) &&
    (side === 'product' ||
      surface.files.some(({ content }) => new RegExp(`(?<![\\w.-])${name}[ '"]`).test(content.toString())))
  const modules = namesIn(output, side === 'room' ? [NO_PYTHON_MODULE, NO_NODE_MODULE] : [NO_PYTHON_MODULE])
  return [
    ...namesIn(output, NO_PROGRAM).filter((name) => isInstalled(name) || isCountedOn(name)),
    ...namesIn(output, [NO_BROWSER]),
    ...modules.filter((name) => !isOwn(name)),
  ]
}

/** One that the user has or names, or a credential, which a room is never given unasked. */
function missingVariables({ output, outcome }: Step, { config }: Scene, side: Side): string[] {
  if (outcome !== 'error' || !UNSET.test(output)) return []
  const { env } = config[side]
  const isKnown = (name: string): boolean => name in process.env || name in env || name in credentialsIn({ [name]: '' })
  return namesIn(output, [VARIABLE]).filter((name) => isKnown(name) && env[name] === undefined)
}

/** What `NAME=value greet` set, and the CLI never got. */
function unlentVariables({ target }: Step, { config, lent }: Scene): string[] {
  return [...target.matchAll(SET_FOR_PROGRAM)].flatMap(([, name = '', program = '']) =>
    Object.hasOwn(config.product.cli, program) && !lent.includes(name) ? name : [],
  )
}

function namesIn(output: string, patterns: RegExp[]): string[] {
  const end = output.slice(-20_000)
  return [...new Set(patterns.flatMap((pattern) => [...end.matchAll(pattern)].map(([, name]) => name!)))]
}

function items(what: Withheld['what'], names: string[], setting: string): Withheld[] {
  return names.map((name) => ({ what, name, setting }))
}
