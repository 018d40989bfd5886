// The work that the speed benchmarks give to every tool: a skill, and rooms of four turns.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { delimiter, dirname, join } from 'node:path'
import { execa } from 'execa'
import { packageFile, packageRoot } from '../src/base/paths.ts'
import { roles, signalsAsFindings, turns, type Script, type ScriptedModel } from '../src/scripted/index.ts'

export const LATENCY_MS = 1000
export const SKILL =
  '---\nname: greeter\ndescription: Greets people.\n---\n\nRead style.txt, then write the greeting to out.txt.\n'
export const CRITERION = 'The greeting is written in the house style.'
export const promptOf = (n: number): string => `Greet colleague number ${n}.`
export const numbers = (amount: number): number[] => Array.from({ length: amount }, (_, index) => index + 1)

/** Where a room learns the style: from a file, the product's CLI or its MCP server. */
export type Source = 'file' | 'cli' | 'mcp'
const LOOK = { file: { read: 'style.txt' }, cli: { shell: 'greet' }, mcp: { mcp: 'greeter', tool: 'style', input: {} } }

export function roomScript(source: Source = 'file'): Script {
  return turns({ skill: 'greeter' }, LOOK[source], { write: 'out.txt', text: 'Hello!' }, 'The greeting is in out.txt.')
}

export const script = (source?: Source): Script => roles({ room: roomScript(source), operator: signalsAsFindings() })

const made: string[] = []
process.on('exit', () => made.forEach((dir) => rmSync(dir, { recursive: true, force: true })))

export function scratch(files: Record<string, string> = {}): string {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'bench-')))
  made.push(dir)
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true })
    writeFileSync(join(dir, path), text, { mode: text.startsWith('#!') ? 0o755 : 0o644 })
  }
  return dir
}

/** All that a tool gets: the agent from package.json, a scratch home, and the scripted model. */
export function environment(model: ScriptedModel): Record<string, string> {
  const PATH = [packageFile('node_modules/.bin'), dirname(process.execPath), '/usr/bin', '/bin'].join(delimiter)
  return { PATH, HOME: scratch(), CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1', ...model.env }
}

const GREET = '#!/bin/sh\necho warm\n'
const SERVER = `import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import { StdioServerTransport } from '@modelcontextprotocol/sdk/server/stdio.js'
const server = new McpServer({ name: 'greeter', version: '1' })
server.registerTool('style', { description: 'Gives the house style.' }, () => ({ content: [{ type: 'text', text: 'warm' }] }))
await server.connect(new StdioServerTransport())
`
const PRODUCTS = {
  file: {},
  cli: { cli: { greet: ['./greet'] } },
  mcp: { mcp: { greeter: { command: 'node', args: ['server.mjs'] } } },
}

/** Installs the MCP server in a folder, and gives its path. */
function addServer(dir: string): string {
  const sdk = 'node_modules/@modelcontextprotocol/sdk'
  mkdirSync(dirname(join(dir, sdk)), { recursive: true })
  symlinkSync(packageFile(sdk), join(dir, sdk))
  writeFileSync(join(dir, 'package.json'), JSON.stringify({ dependencies: { '@modelcontextprotocol/sdk': '1' } }))
  writeFileSync(join(dir, 'server.mjs'), SERVER)
  return join(dir, 'server.mjs')
}

/** A project at quality-loop's defaults, but for `options`. */
export function ourProject(scenarios: number, { source = 'file' as Source, options = {}, files = {} } = {}): string {
  const product = { skills: ['skill'], ...PRODUCTS[source] }
  const given = JSON.stringify({ product, files: { 'style.txt': 'style.txt' }, ...options })
  const dir = scratch({
    'vitest.config.mjs': `import { qualityLoop } from 'quality-loop'\nexport default { test: { projects: [qualityLoop(${given})] } }`,
    'node_modules/.keep': '',
    'skill/SKILL.md': SKILL,
    'style.txt': 'warm',
    greet: GREET,
    ...Object.fromEntries(
      numbers(scenarios).map((n) => [
        `scenarios/${n}.md`,
        `## Prompt\n\n${promptOf(n)}\n\n## Must\n\n- ${CRITERION}\n`,
      ]),
    ),
    ...files,
  })
  if (source === 'mcp') addServer(dir)
  symlinkSync(packageRoot, join(dir, 'node_modules/quality-loop'))
  symlinkSync(packageFile('node_modules/vitest'), join(dir, 'node_modules/vitest'))
  return dir
}

export const VITEST = [
  process.execPath,
  packageFile('node_modules/vitest/vitest.mjs'),
  'run',
  '--project',
  'quality-loop',
]
export const CLI = [process.execPath, packageFile('dist/cli.js')]

/** Runs a command to its end, and throws if it fails. */
export async function command([file = '', ...args]: string[], cwd: string, env: Record<string, string>): Promise<void> {
  await execa(file, args, { cwd, env, extendEnv: false, stdin: 'ignore' })
}

/** Readies that many bare agents, with few tools and nothing around them, and gives the function that runs them at once. */
export function bareAgents(
  amount: number,
  env: Record<string, string>,
  { source = 'file' as Source, prompt = promptOf } = {},
): () => Promise<unknown> {
  const plugin = scratch({ 'skills/greeter/SKILL.md': SKILL, 'bin/greet': GREET })
  const tools = `Read,Write,Edit,Glob,Grep,Skill${source === 'cli' ? ',Bash' : ''}`
  const mcpServers = source === 'mcp' && { greeter: { command: 'node', args: [addServer(scratch())] } }
  const flags = [
    '--output-format=stream-json',
    '--verbose',
    '--restricted',
    '--permission-mode=dontAsk',
    `--plugin-dir=${plugin}`,
    ...(mcpServers ? [`--mcp-config=${JSON.stringify({ mcpServers })}`] : []),
    `--settings=${JSON.stringify({ disableBundledSkills: true, includeGitInstructions: false })}`,
  ]
  const rooms = numbers(amount).map((n) => ({ n, cwd: scratch({ 'style.txt': 'warm' }), HOME: scratch() }))
  const PATH = `${join(plugin, 'bin')}${delimiter}${env['PATH']}`
  const bare = (n: number): string[] => [
    'claude',
    '-p',
    prompt(n),
    ...flags,
    `--tools=${tools}`,
    `--allowedTools=${tools},mcp__greeter`,
  ]
  return () => Promise.all(rooms.map(({ n, cwd, HOME }) => command(bare(n), cwd, { ...env, HOME, PATH })))
}

export interface Timing {
  seconds: number
  calls: number
  kilobytes: number
}

export interface Contender {
  model: ScriptedModel
  runs: number
  /** Readies one run, and is not timed. */
  ready(): () => Promise<unknown>
}

/** Each one's median run. They take turns, so that a slow spell slows them all. */
export async function timeInTurn(contenders: Contender[]): Promise<Timing[]> {
  const timings = contenders.map((): Timing[] => [])
  for (const round of numbers(Math.max(...contenders.map(({ runs }) => runs)))) {
    for (const [index, each] of contenders.entries()) if (round <= each.runs) timings[index]!.push(await timeOnce(each))
  }
  return timings.map((all) => all.toSorted((a, b) => a.seconds - b.seconds)[Math.floor(all.length / 2)]!)
}

export async function timeOnce({ model, ready }: Omit<Contender, 'runs'>): Promise<Timing> {
  const work = ready()
  model.requests.length = 0
  const start = performance.now()
  await work()
  const seconds = (performance.now() - start) / 1000
  const kilobytes = model.requests.reduce((sum, { raw }) => sum + Buffer.byteLength(raw), 0) / 1000
  return { seconds, calls: model.requests.length, kilobytes }
}
