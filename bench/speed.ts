// 12 scenarios through Vitest and the CLI, against the limit: the bare agents at once, plus one model call.
import { startScriptedModel } from '../src/scripted/index.ts'
import { bareAgents, CLI, command, environment, LATENCY_MS, ourProject, script, time, VITEST } from './workload.ts'

const SCENARIOS = 12
const runs = Number(process.argv[2] ?? 5)

for (const shell of [false, true]) {
  const model = await startScriptedModel({ script: script({ shell }), latency: LATENCY_MS })
  const env = environment(model)
  const bare = await time(model, runs, () => bareAgents(SCENARIOS, env, { shell }))
  const limit = bare.seconds + LATENCY_MS / 1000
  console.log(
    `\n${shell ? "Rooms that run the product's CLI" : 'Rooms with file tools'}, on the scripted model. Limit: ${limit.toFixed(2)} s`,
  )
  const dir = ourProject(SCENARIOS, { shell })
  for (const [name, words] of Object.entries({ vitest: VITEST, 'quality-loop run': [...CLI, 'run'] })) {
    const { seconds, calls, kilobytes } = await time(model, runs, () => () => command(words, dir, env))
    const each = `${calls / SCENARIOS} calls and ${Math.round(kilobytes / SCENARIOS)} KB a scenario`
    console.log(`${name.padEnd(18)}${seconds.toFixed(2)} s, ${(seconds / limit).toFixed(2)} times the limit, ${each}`)
  }
  await model.close()
}
