import { z } from 'zod'
import { oneLine } from '../../base/text.ts'
import { describeGate, testId, testsThat } from '../gates/result.ts'
import { loadResults } from '../gates/run.ts'
import type { Run } from '../run.ts'
import { currentStep, iterationFolder } from '../state.ts'
import { ask } from './ask.ts'
import { bullets, codeMap, sections, stepSections, taskSections } from './prompt.ts'

const reportSchema = z.object({
  status: z.enum(['done', 'continue', 'blocked']),
  summary: z.string().describe('What you changed and what is left. If blocked, why, and what a person should decide'),
})
export type BuilderReport = z.infer<typeof reportSchema>

const MOST_KNOWN_RED = 20
const MOST_REACHES = 10

/** Sets a fresh agent to work on the head commit. It leaves its changes in the tree. */
export async function askBuilder(run: Run): Promise<BuilderReport> {
  const { state } = run
  const unseen = [state.root, ...state.hidden.map((path) => `${path}/`)]
  return ask(run, {
    role: 'builder',
    brief: 'builder',
    file: `${iterationFolder(state)}/builder`,
    prompt: await promptFor(run),
    answer: reportSchema,
    onStep({ target }) {
      const isReach = unseen.some((path) => target.includes(path))
      if (isReach && state.reaches.length < MOST_REACHES) state.reaches.push(oneLine(target, 200))
    },
  })
}

// What stays the same comes first, so that a provider can cache it from one iteration to the next.
async function promptFor(run: Run): Promise<string> {
  const { state } = run
  const step = currentStep(state)
  const changed = await run.clone.changedPaths(state.verified?.commit ?? state.base, state.head)
  const map = await codeMap(run, [...step.files, ...changed], [step.title, step.detail || state.task].join('\n'))
  const results = await loadResults(run, state.verified?.folder ?? 'base')
  const knownRed = testsThat('failed', ...results).slice(0, MOST_KNOWN_RED)
  return sections({
    'Code map': map.stable,
    ...taskSections(run),
    'Protected paths': bullets(run.protections.filter((path) => !state.hidden.includes(path))),
    'Tests and settings that you may change': bullets(run.settings.allow),
    ...stepSections(run),
    'Gates, as they stood before this step': bullets(results.map(describeGate)),
    'Tests that were failing already': bullets(knownRed.map(testId)),
    'Files in play': map.changing,
    'Notes from earlier iterations': bullets(state.notes),
    'The last attempt was rejected': state.rejection,
  })
}
