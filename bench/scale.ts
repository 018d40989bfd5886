// `npm run bench -- scale [CASE...]`: each feature on small and large inputs. With PROFILES=FOLDER, CPU profiles too.
import { truncateSync } from 'node:fs'
import { join } from 'node:path'
import { saveJson } from '../src/base/disk.ts'
import { startScriptedModel } from '../src/scripted/index.ts'
import { install } from './scale/install.ts'
import { manyFiles, prose, script, talkativeConfig } from './scale/inputs.ts'
import { meter, row, series, show, type Cost } from './scale/meter.ts'
import {
  bareAgents,
  CLI,
  CRITERION,
  environment,
  numbers,
  ourProject,
  promptOf,
  timeOnce,
  VITEST,
  type Source,
} from './workload.ts'

const COUNTS = (process.env['COUNTS'] ?? '1,12,120,1200').split(',').map(Number)
const RUN = [...CLI, 'run']
const COMMANDS = [
  '--help',
  'check',
  'status',
  'findings',
  'findings --json',
  'dismiss cold-greeting-1 --reason fine',
  'report',
  'review',
  'findings --compare previous',
  'run --reuse',
  'clean',
  'restore',
  'import',
  'init --yes',
]

const model = await startScriptedModel({ script }, { keep: false })
const env = environment(model)
const measured = new Map<number, string>()

const CASES: Record<string, [title: string, measure: () => Promise<void>]> = {
  vitest: ['Scenarios through Vitest, with builtin', () => series(COUNTS, 'scenarios', throughVitest)],
  run: [
    'Scenarios through the CLI, with builtin',
    () => series(COUNTS, 'scenarios', (size) => meter(RUN, project(size), env)),
  ],
  concurrency: [
    '1,200 scenarios through the CLI, with builtin',
    () => series([16, 160], 'at once', (concurrency) => meter(RUN, project(1200, { concurrency }), env)),
  ],
  commands: [`Each command after a run of ${COUNTS.slice(-2).join(' and of ')} scenarios, with builtin`, commands],
  agents: ['Each agent as room and operator', agents],
  turns: ['One long room', longRooms],
  record: ['One large record, with an agent that only talks', () => series([5, 50], 'MB', largeRecord)],
  checkout: [
    '12 scenarios of a CLI in a large checkout, with builtin',
    () => series([5000, 50_000], 'files', checkout),
  ],
  skill: ['12 scenarios of a large skill, with claude', () => series([100, 1000], 'files', largeSkill)],
  limits: ['Refusing what is too large', limits],
  install: ['A packed install, without Vitest and the agents', install],
}

const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(CASES)
if (!names.every((name) => name in CASES)) throw new Error(`The cases are: ${Object.keys(CASES).join(', ')}.`)
console.log('On the scripted model, with no delay. Large counts use the builtin agent, which starts no process.')
console.log("CPU and peak MB are our own process's, builtin included. Ratios are to the row above.\n")
row('', 'seconds', 'CPU', 'MB', 'x time', 'x CPU')
for (const name of names) {
  const [title, measure] = CASES[name]!
  console.log(title)
  await measure()
}
await model.close()

function project(
  scenarios: number,
  { agent = 'builtin', room = {}, source = 'file' as Source, files = {}, concurrency = 16 } = {},
): string {
  const options = { room: { agent, ...room }, operator: { agent }, concurrency, budget: 1000 }
  // A fixture with real lines, which the audit has to look for in the scenarios.
  return ourProject(scenarios, { options, source, files: { 'style.txt': prose(0, 10), ...files } })
}

async function throughVitest(scenarios: number): Promise<Cost> {
  const dir = project(scenarios)
  measured.set(scenarios, dir)
  return meter(VITEST, dir, env)
}

async function commands(): Promise<void> {
  const sizes = COUNTS.slice(-2)
  for (const size of sizes) {
    if (!measured.has(size)) await throughVitest(size)
    const evals = numbers(size).map((id) => ({ id, prompt: promptOf(id), expectations: [CRITERION] }))
    await saveJson(join(measured.get(size)!, 'evals/evals.json'), { skill_name: 'greeter', evals })
  }
  for (const command of COMMANDS) {
    const costs: Cost[] = []
    for (const size of sizes) costs.push(await meter([...CLI, ...command.split(' ')], measured.get(size)!, env))
    costs.forEach((cost, index) => show(`${command.slice(0, 27)}, ${sizes[index]}`, cost, costs[index - 1]))
  }
  show('calibrate --code', await meter([...CLI, 'calibrate', '--code'], project(1), env))
}

async function agents(): Promise<void> {
  for (const agent of ['claude', 'codex', 'builtin']) {
    await series([3, 30], `scenarios, ${agent}`, (size) => meter(RUN, project(size, { agent }), env))
  }
}

async function longRooms(): Promise<void> {
  const sizes = [50, 500]
  const prompt = (turns: number): string => `${promptOf(1)} Take ${turns} turns.`
  for (const agent of ['builtin', 'claude']) {
    await series(sizes, `turns, ${agent}`, (turns) => {
      const files = { 'scenarios/1.md': `## Prompt\n\n${prompt(turns)}\n\n## Must\n\n- ${CRITERION}\n` }
      return meter(RUN, project(1, { agent, room: { maxTurns: turns }, files }), env)
    })
  }
  for (const turns of sizes) {
    const { seconds } = await timeOnce({ model, ready: () => bareAgents(1, env, { prompt: () => prompt(turns) }) })
    row(`  ${turns} turns, bare claude`, seconds.toFixed(2))
  }
}

function largeRecord(megabytes: number): Promise<Cost> {
  return meter(RUN, project(1, { files: { 'vitest.config.mjs': talkativeConfig(megabytes) } }), env)
}

function checkout(files: number): Promise<Cost> {
  return meter(VITEST, project(12, { source: 'cli', files: manyFiles('src', files, 'ts') }), env)
}

function largeSkill(files: number): Promise<Cost> {
  return meter(VITEST, project(12, { agent: 'claude', files: manyFiles('skill/references', files, 'md') }), env)
}

async function limits(): Promise<void> {
  const sparse = (path: string, megabytes: number): string => {
    const dir = project(1, { files: { [path]: '' } })
    truncateSync(join(dir, path), megabytes * 2 ** 20)
    return dir
  }
  const refused: [string, string, string][] = [
    ['a scenario of 100 MB', sparse('scenarios/1.md', 100), '1 MB'],
    ['a skill of 2,000 MB', sparse('skill/film.mp4', 2000), '200 MB'],
    ['a skill of 25,000 files', project(1, { files: manyFiles('skill/references', 25_000, 'md') }), '20000 files'],
  ]
  for (const [what, dir, limit] of refused) {
    const cost = await meter(RUN, dir, env, 1)
    if (!cost.output.replace(/\s+/g, ' ').includes(limit))
      throw new Error(`${what}: no limit is named.\n${cost.output}`)
    show(what, cost)
  }
}
