import { z } from 'zod'
import { oneLine } from '../../base/text.ts'
import { stepsFor } from '../findings/targets.ts'
import { mergeSteps } from '../granularity.ts'
import type { Run } from '../run.ts'
import type { PlanStep } from '../state.ts'
import { ask } from './ask.ts'
import { bullets, codeMap, modeSection, sections, taskSections } from './prompt.ts'

const list = (what: string): z.ZodDefault<z.ZodArray<z.ZodString>> => z.array(z.string()).default([]).describe(what)

const additionsSchema = z.object({
  successCriteria: z.array(z.string()).describe('What someone could observe once the task is done'),
  goldenPathTests: list('The main uses, each as an input and its expected result'),
  order: list('What has to exist before what'),
  fakes: list('Outside services that tests should fake, and how'),
})

const planSchema = z.object({
  steps: z.array(
    z.object({
      title: z.string().describe('Imperative, fit for a commit subject'),
      detail: z.string().describe('What to do, and how to tell that it is done'),
      files: list('The files that it changes, from the top of the repository'),
    }),
  ),
})

/** What the planner adds to the task, once. The user's own text is never rewritten. */
export async function enhance(run: Run): Promise<string> {
  const { range, targets } = run.state
  const isSpelledOut = targets.length > 0 || (range?.[1] === 1 && run.settings.gate)
  if (isSpelledOut) return ''
  const question = { role: 'planner', brief: 'enhancer', file: 'enhance', answer: additionsSchema } as const
  const added = await ask(run, { ...question, prompt: await promptFor(run) })
  return sections({
    'Success criteria': bullets(added.successCriteria),
    'Golden-path tests': bullets(added.goldenPathTests),
    'Order of dependencies': bullets(added.order),
    'What to fake': bullets(added.fakes),
  }).replace(/^# /gm, '## ')
}

/** Too few steps are asked for again, and too many are merged. */
export async function plan(run: Run): Promise<PlanStep[]> {
  const { range, targets, task, prefix } = run.state
  const byFinding = stepsFor(targets, prefix)
  if (!range) return byFinding
  const [fewest, most] = range
  const settles = byFinding.flatMap((step) => step.settles)
  if (most === 1) {
    const title = oneLine(task.trim().split('\n', 1).join().replace(/^#+ */, ''), 72)
    return [{ title, detail: '', files: byFinding.flatMap(({ files }) => files), settles }]
  }
  const wanted = fewest === most ? `exactly ${most}` : `from ${fewest} to ${most}`
  const { steps } = await ask(run, {
    role: 'planner',
    brief: 'planner',
    file: 'plan',
    prompt: `${await promptFor(run)}\n${sections({ 'Number of steps': `Give ${wanted}.` })}`,
    answer: planSchema,
    fault: (answer) =>
      answer.steps.length < fewest ? `The plan needs ${wanted} steps, and has ${answer.steps.length}.` : undefined,
  })
  const planned = steps.map((step, index) => ({ ...step, settles: index === steps.length - 1 ? settles : [] }))
  return mergeSteps(planned, most)
}

async function promptFor(run: Run): Promise<string> {
  const { state } = run
  await run.workshop.checkOut(state.base)
  const map = await codeMap(run, [], state.task)
  return sections({
    'Code map': map.stable,
    'Files that the task names': map.changing,
    ...taskSections(run),
    ...modeSection(run),
    Gates: bullets(state.gates?.map(({ command }) => command) ?? []),
  })
}
