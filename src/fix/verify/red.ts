import { WHOLE_FILE, testId, testsOf, testsThat, type GateResult } from '../gates/result.ts'
import { aboutTests, type Concern } from './concern.ts'
import { demandsTest, mayConcern } from './task.ts'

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

/**
 * Whether what was red at the base may stay red at the end. An unrelated test may. Since code cannot be sure which
 * are unrelated, a change that no test shows to work gets no benefit of the doubt.
 */
export function stillRed(now: GateResult, { task, proven }: { task: string; proven: boolean }): Concern[] {
  if (now.passed) return []
  const failing = testsThat('failed', now)
  if (failing.length === 0 || now.exit === undefined)
    return [{ ...failed(now), verdict: now.demanded ? 'reject' : 'flag' }]
  const gate = `\`${now.command}\``
  const named = failing.filter((test) => demandsTest(task, test))
  if (named.length > 0) return aboutTests(named, 'red', 'reject', `${gate} still fails on tests that the task asks for`)
  const nothingPasses = testsThat('passed', now).length === 0
  const suspect = failing.filter((test) => nothingPasses || test.name === WHOLE_FILE || mayConcern(task, test))
  if (proven || suspect.length === 0) {
    return aboutTests(failing, 'known-red', 'flag', 'These failed at the base too. Reject if the task is about them')
  }
  const lead = `${gate} is still red, and no test has turned green or been added that fails without the change. Failing`
  return aboutTests(suspect, 'red', 'reject', lead)
}

function failed({ command, how, inventory, exit }: GateResult): Concern {
  const ranNone = inventory?.tests.every(({ status }) => status === 'skipped') && exit === 0
  const message = ranNone ? `\`${command}\` ran no test, which is a failure.` : `\`${command}\` ${how}.`
  return { rule: ranNone ? 'C5' : 'red', verdict: 'reject', message }
}
