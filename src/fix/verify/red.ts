import { WHOLE_FILE, testId, testsOf, testsThat, type GateResult } from '../gates/result.ts'
import type { Change } from '../git/clone.ts'
import { aboutTests, type Concern } from './concern.ts'
import { asksForGreen, demandsTest, excusesTest, isOtherWork } from './task.ts'

/** Why a red gate stops any step: something fails that did not. `before` is its result on the last verified commit. */
export function newlyRed(now: GateResult, before: GateResult | undefined): Concern[] {
  if (now.passed) return []
  const known = testsOf(before)
  const wasRed = (id: string): boolean => known.get(id)?.status === 'failed'
  const failing = testsThat('failed', now)
  const fresh = failing.filter((test) => !wasRed(testId(test)))
  if (fresh.length > 0) return aboutTests(fresh, 'red', 'reject', `\`${now.command}\` has failing tests`)
  const hasNewCause = failing.length === 0 && testsThat('failed', before).length > 0
  return before?.passed || hasNewCause ? [failed(now)] : []
}

/** What is known of the whole work, from the run's base. */
export interface Evidence {
  task: string
  changes: Change[]
  /** A test that was red has turned green. */
  mended: boolean
  /** That, or a new test fails without the change. */
  proven: boolean
  isAllowed(name: string): boolean
  /** The text of each failing test's file. */
  sources: Map<string, string | undefined>
}

/**
 * Whether what was red at the base may stay red at the end. An unrelated test may. Since code cannot be sure which
 * are unrelated, a change that no test shows to work gets no benefit of the doubt.
 */
export function stillRed(now: GateResult, evidence: Evidence): Concern[] {
  if (now.passed) return []
  const { task, changes, mended, proven, isAllowed, sources } = evidence
  const failing = testsThat('failed', now)
  if (failing.length === 0 || now.exit === undefined)
    return [{ ...failed(now), verdict: now.demanded ? 'reject' : 'flag' }]
  const gate = `\`${now.command}\``
  const open = failing.filter((test) => !isAllowed(test.name) && !excusesTest(task, test))
  const named = open.filter((test) => demandsTest(task, test) || (!mended && asksForGreen(task)))
  if (named.length > 0) return aboutTests(named, 'red', 'reject', `${gate} still fails on tests that the task asks for`)
  const nothingPasses = testsThat('passed', now).length === 0
  const suspect = open.filter(
    (test) => nothingPasses || test.name === WHOLE_FILE || !isOtherWork(task, changes, test, sources.get(test.file)),
  )
  if (proven || suspect.length === 0) {
    return aboutTests(failing, 'known-red', 'flag', 'These failed at the base too. Reject if the task is about them')
  }
  const lead =
    `${gate} is still red, and no test has turned green or been added that fails without the change. ` +
    'If these are unrelated and no test can show the change, a person can excuse them with --allow NAME'
  return aboutTests(suspect, 'red', 'reject', lead)
}

function failed({ command, how, inventory, exit }: GateResult): Concern {
  const ranNone = inventory?.tests.every(({ status }) => status === 'skipped') && exit === 0
  const message = ranNone ? `\`${command}\` ran no test, which is a failure.` : `\`${command}\` ${how}.`
  return { rule: ranNone ? 'C5' : 'red', verdict: 'reject', message }
}
