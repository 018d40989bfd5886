import { z } from 'zod'
import { QualityLoopError } from '../base/error.ts'
import type { Config } from '../config/resolve.ts'
import type { Scenario } from '../scenario/schema.ts'
import type { Stage } from '../screen/stage.ts'
import type { Operator } from './seat.ts'

const readinessSchema = z.object({
  ready: z.boolean().describe('Everything that was asked for is up, and you have seen it'),
  reason: z.string().describe('What you saw, or what is wrong'),
})

export interface SetUp {
  stage: Stage
  config: Config
  scenario: Scenario
  /** Absent under `operator: false`. */
  operator: Operator | undefined
}

/** Puts up the scenario's screens: by code if it lists them, else by the operator. Throws if they are not ready. */
export async function setUpScreens({ stage, config, scenario, operator }: SetUp): Promise<void> {
  for (const name of scenario.screens) await stage.open(name)
  if (scenario.screens.length === 0 && scenario.screen) {
    if (!operator) {
      throw new QualityLoopError(
        'no-operator',
        `${scenario.file}: "## Screen" is for the operator, and operator is false. List the screens in the front matter, as in screens = ["notice"].`,
      )
    }
    await askOperator(scenario.screen, operator, stage, config)
  }
  await stage.begin()
}

async function askOperator(section: string, operator: Operator, stage: Stage, config: Config): Promise<void> {
  const { serveOperatorTools } = await import('./tools.ts')
  const tools = await serveOperatorTools(stage, config)
  try {
    const dialogue = await operator.start({ brief: 'set-up', output: readinessSchema, mcp: { stage: tools } })
    const outcome = await dialogue.say(`Set this up:\n\n${section}`).finally(() => dialogue.close())
    if (outcome.kind !== 'finished') throw notReady(`The operator did not finish. ${outcome.reason}`)
    const { data } = readinessSchema.safeParse(outcome.output)
    if (!data?.ready) throw notReady(data?.reason ?? 'The operator did not say whether it is.')
    // Its word is no proof either.
    const [failure] = stage.failedToOpen.values()
    if (failure) throw notReady(failure)
  } finally {
    await tools.close()
  }
}

function notReady(why: string): QualityLoopError {
  return new QualityLoopError('screen-not-ready', `The screen is not ready, so the room did not start. ${why}`)
}
