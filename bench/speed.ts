// `npm run bench -- speed [RUNS] [SOURCE...]`: 12 scenarios through Vitest and the CLI, against the limit, which is the
// bare agents at once plus one model call.
import { startScriptedModel } from '../src/scripted/index.ts'
import * as work from './workload.ts'

const SCENARIOS = 12
const ROOMS = { file: 'file tools', cli: "the product's CLI", mcp: "the product's MCP server" }
const WAYS = [
  { name: 'vitest', words: work.VITEST },
  { name: 'quality-loop run', words: [...work.CLI, 'run'] },
]
const [runs = '5', ...named] = process.argv.slice(2)

for (const source of (named.length > 0 ? named : Object.keys(ROOMS)) as work.Source[]) {
  const model = await startScriptedModel({ script: work.script(source), latency: work.LATENCY_MS })
  const env = work.environment(model)
  const contender = (ready: work.Contender['ready']): work.Contender => ({
    model,
    runs: Number(runs),
    ready() {
      const run = ready()
      return async () => {
        await run()
        const told = model.requests.filter(({ turn, last }) => turn === 2 && last.includes('warm')).length
        if (told !== SCENARIOS)
          throw new Error(`Only ${told} of ${SCENARIOS} rooms got the style from ${ROOMS[source]}.`)
      }
    },
  })
  const dir = work.ourProject(SCENARIOS, { source })
  const [bare, ...ours] = await work.timeInTurn([
    contender(() => work.bareAgents(SCENARIOS, env, { source })),
    ...WAYS.map(({ words }) => contender(() => () => work.command(words, dir, env))),
  ])
  const limit = bare!.seconds + work.LATENCY_MS / 1000
  console.log(`\nRooms that use ${ROOMS[source]}, on the scripted model. Limit: ${limit.toFixed(2)} s`)
  for (const [index, { seconds, calls, kilobytes }] of ours.entries()) {
    const each = `${calls / SCENARIOS} calls and ${Math.round(kilobytes / SCENARIOS)} KB a scenario`
    const ratio = `${(seconds / limit).toFixed(2)} times the limit`
    console.log(`${WAYS[index]!.name.padEnd(18)}${seconds.toFixed(2)} s, ${ratio}, ${each}`)
  }
  await model.close()
}
