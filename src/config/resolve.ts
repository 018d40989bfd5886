import { existsSync, realpathSync } from 'node:fs'
import { resolve } from 'node:path'
import { QualityLoopError } from '../base/error.ts'
import { expandHome, isInside } from '../base/paths.ts'
import { complaints, describeComplaint } from '../base/validate.ts'
import type { SandboxSettings } from '../sandbox/seam.ts'
import { optionsSchema, sandboxSettingsSchema, type McpServerSettings, type ParsedOptions } from './schema.ts'

/** The options with their defaults, and with every path, fixture and command's file made absolute. */
export interface Config extends Omit<ParsedOptions, 'sandbox' | 'setup'> {
  /** The project root, with symlinks resolved. */
  root: string
  sandbox: SandboxSettings
  setup?: { command: string[]; shared: boolean }
  /** Where `root` is a commit laid out with no `.git` to ask: the files and folders that the commit does not hold. */
  untracked?: string[]
}

export function parseOptions(options: unknown): ParsedOptions {
  const parsed = optionsSchema.safeParse(options)
  if (!parsed.success) throw badConfig(complaints(parsed.error.issues).map(describeComplaint))
  const { skills, docs, mcp, cli, plugin, instructions } = parsed.data.product
  if (!plugin && [skills, docs, mcp, cli, instructions].every((part) => Object.keys(part).length === 0)) {
    throw badConfig([
      'product: nothing to measure. Give at least one of skills, docs, mcp, cli, plugin or instructions.',
    ])
  }
  return parsed.data
}

export function resolveConfig(options: unknown, projectRoot: string): Config {
  const parsed = parseOptions(options)
  const root = realpathSync(projectRoot)
  const at = new Anchor(root)
  const { product, sandbox } = parsed
  const config: Config = {
    ...parsed,
    root,
    product: {
      ...product,
      skills: product.skills.map(at.path),
      docs: product.docs.map(at.path),
      instructions: product.instructions.map(at.path),
      paths: product.paths.map(at.path),
      plugin: product.plugin && at.path(product.plugin),
      build: product.build && at.command(product.build),
    },
    scenarios: at.path(parsed.scenarios),
    output: at.path(parsed.output),
    protect: parsed.protect.map(at.path),
    files: at.fixtures(parsed.files),
    swap: at.fixtures(parsed.swap),
    setup: parsed.setup && at.setup(parsed.setup),
    teardown: parsed.teardown && at.command(parsed.teardown),
    screens: mapValues(parsed.screens, (screen) =>
      'page' in screen ? { ...screen, page: at.path(screen.page) } : screen,
    ),
    evidence: mapValues(parsed.evidence, (evidence) => ({ ...evidence, files: at.fixtures(evidence.files) })),
    room: { ...parsed.room, paths: parsed.room.paths.map(at.path) },
    sandbox: sandboxSettings(sandbox),
  }
  for (const key of ['root', 'scenarios'] as const) {
    if (!isInside(config[key], config.output)) continue
    throw badConfig([
      `output: ${config.output} holds the project's own files. Name a folder of its own, such as .quality-loop.`,
    ])
  }
  anchorPrograms(config)
  return config
}

/** Changes `config` in place, since after a build its rooms' configs must see the files that the build made. */
export function anchorPrograms({ root, product, screens, evidence }: Config): void {
  const at = new Anchor(root)
  product.mcp = mapValues(product.mcp, (server) => anchorServer(server, at))
  product.cli = mapValues(product.cli, at.command)
  product.probe &&= at.command(product.probe)
  product.start &&= {
    command: at.command(product.start.command),
    ready: product.start.ready && at.command(product.start.ready),
  }
  for (const [name, screen] of Object.entries(screens)) {
    if ('terminal' in screen) screens[name] = { ...screen, terminal: at.command(screen.terminal) }
  }
  // An inRoom command names the room's files, which may share a name with the project's.
  for (const each of Object.values(evidence)) if (!each.inRoom) each.command = at.command(each.command)
}

export function sandboxSettings(given: ParsedOptions['sandbox']): SandboxSettings {
  if (typeof given === 'object') return given
  const backend = given === false ? 'none' : given === true ? 'auto' : given
  return { ...sandboxSettingsSchema.parse({}), backend }
}

/** Makes what the user wrote relative to the project root absolute. */
export class Anchor {
  readonly #root: string

  constructor(root: string) {
    this.#root = root
  }

  readonly path = (path: string): string => resolve(this.#root, expandHome(path))

  /** Only a word that looks like a path is looked up: `test` in `npm test` stays, even beside a folder of that name. */
  readonly command = (words: string[]): string[] =>
    words.map((word) =>
      /^(?!-)(?=.*[/.])(?!\.\/?$)/.test(word) && existsSync(this.path(word)) ? this.path(word) : word,
    )

  readonly fixtures = (placed: Record<string, string>): Record<string, string> => mapValues(placed, this.path)

  readonly setup = (setup: NonNullable<ParsedOptions['setup']>): NonNullable<Config['setup']> =>
    Array.isArray(setup)
      ? { command: this.command(setup), shared: false }
      : { ...setup, command: this.command(setup.command) }
}

function anchorServer(server: McpServerSettings, at: Anchor): McpServerSettings {
  const files = { record: server.record && at.path(server.record), replay: server.replay && at.path(server.replay) }
  if ('url' in server) return { ...server, ...files }
  const [command = '', ...args] = at.command([server.command, ...server.args])
  return { ...server, ...files, command, args }
}

function mapValues<A, B>(values: Record<string, A>, change: (value: A) => B): Record<string, B> {
  return Object.fromEntries(Object.entries(values).map(([key, value]) => [key, change(value)]))
}

function badConfig(problems: string[]): QualityLoopError {
  const lines = problems.map((problem) => `  ${problem}`).join('\n')
  const error = new QualityLoopError('bad-config', `The options given to qualityLoop() need mending:\n${lines}`)
  // Vitest prints what a config throws, and our own frames would bury the message.
  return Object.assign(error, { stack: error.message })
}
