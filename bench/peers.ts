// `npm run bench -- peers [--keep FOLDER] [--node PATH] [--runs N] [NAME...]`: the same work through each tool.
import { resolve } from 'node:path'
import { parseArgs } from 'node:util'
import { globSync } from 'tinyglobby'
import which from 'which'
import { startScriptedModel, type ModelRequest, type Script, type ScriptedModel } from '../src/scripted/index.ts'
import { original } from './peers/original.ts'
import { SCENARIOS, type Job, type Peer, type Place } from './peers/peer.ts'
import { pluginEval } from './peers/plugin-eval.ts'
import { promptfoo } from './peers/promptfoo.ts'
import * as work from './workload.ts'

type Entrant = work.Contender & { label: string }

const OURS = 'quality-loop'
const PEERS: Record<string, (place: Place) => Peer | Promise<Peer>> = {
  ours,
  promptfoo,
  'plugin-eval': pluginEval,
  original,
}

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { keep: { type: 'string' }, node: { type: 'string' }, runs: { type: 'string', default: '5' } },
})
const names = positionals.length > 0 ? positionals : Object.keys(PEERS)
if (!names.every((name) => name in PEERS)) throw new Error(`The tools are: ${Object.keys(PEERS).join(', ')}.`)
const place = { dir: values.keep ? resolve(values.keep) : work.scratch(), node: which.sync(values.node ?? 'node') }
const runs = Number(values.runs)

const peers: Peer[] = []
for (const name of names) peers.push(await PEERS[name]!(place))

console.log(`${SCENARIOS} scenarios of 4 turns and a review, on the scripted model at ${work.LATENCY_MS} ms a call.`)
console.log(`Medians of ${runs}, but a peer's defaults, which mostly wait, run once. Calls and KB are per scenario.\n`)
const room = await startScriptedModel({ script: work.roomScript(), latency: work.LATENCY_MS })
const entrants: Entrant[] = []
for (const { name, script, setUps } of peers) {
  for (const [setUp, ready] of Object.entries(setUps)) {
    const onlyWaits = setUp === 'defaults' && name !== OURS
    entrants.push(await enter(`${name}, ${setUp}`, script, onlyWaits ? 1 : runs, ready))
  }
}
const contenders = [{ model: room, runs, ready: () => work.bareAgents(SCENARIOS, environment(room)) }, ...entrants]
const [bare, ...timings] = await work.timeInTurn(contenders)
await Promise.all(contenders.map(({ model }) => model.close()))

const limit = bare!.seconds + work.LATENCY_MS / 1000
const each = (amount: number): string => (amount / SCENARIOS).toFixed(0)
row('', 'seconds', 'x limit', 'calls', 'KB')
row('The limit: the bare agents at once, plus one call', limit.toFixed(2), '1.00', each(bare!.calls + SCENARIOS))
for (const [index, { seconds, calls, kilobytes }] of timings.entries()) {
  row(entrants[index]!.label, seconds.toFixed(2), (seconds / limit).toFixed(2), each(calls), each(kilobytes))
}

function ours(): Peer {
  const job = (options = {}): Job => {
    const cwd = work.ourProject(SCENARIOS, { options })
    // It fails by itself unless every room was measured.
    return { cwd, words: work.VITEST, judged: () => globSync('.quality-loop/runs/*/*/result.json', { cwd }).length }
  }
  const lean = (): Job => job({ room: { subagents: false } })
  return { name: OURS, script: work.script(), setUps: { defaults: job, 'without subagents, as promptfoo': lean } }
}

async function enter(label: string, script: Script, runs: number, makeJob: () => Job): Promise<Entrant> {
  const model = await startScriptedModel({ script, latency: work.LATENCY_MS })
  // One home for all its runs, as a user has.
  const env = environment(model)
  const ready = (): (() => Promise<void>) => {
    const job = makeJob()
    return async () => {
      await work.command(job.words, job.cwd, { ...env, ...job.env })
      const done = { finished: model.requests.filter(endsRoom).length, judged: job.judged() }
      if (done.finished !== SCENARIOS || done.judged !== SCENARIOS) {
        throw new Error(`${label} did not do the work: ${JSON.stringify(done)} of ${SCENARIOS} scenarios.`)
      }
    }
  }
  return { label, model, runs, ready }
}

/** The fourth request of a room that got its task, the skill and the style, and whose every call succeeded. */
function endsRoom({ turn, text, results, last }: ModelRequest): boolean {
  const wasTold = ['Greet colleague', 'Read style.txt', 'warm'].every((words) => text.includes(words))
  return turn === 3 && wasTold && last.includes('out.txt') && !results.some(({ isError }) => isError)
}

function environment(model: ScriptedModel): Record<string, string> {
  // promptfoo reports that its telemetry is off. As a proxy, the scripted model lets nothing leave the machine.
  return { ...work.environment(model), HTTPS_PROXY: model.url, NO_PROXY: '127.0.0.1' }
}

function row(label: string, ...cells: string[]): void {
  console.log(label.padEnd(62) + cells.map((cell) => cell.padStart(9)).join(''))
}
