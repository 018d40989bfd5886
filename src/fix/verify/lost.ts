import { posix } from 'node:path'
import { WHOLE_FILE, testId, testsOf, type GateResult, type Test } from '../gates/result.ts'
import { aboutTests, type Concern } from './concern.ts'
import { asksToRemove } from './task.ts'

interface Inventories {
  before: GateResult[]
  now: GateResult[]
  /** The old tests on the new code, if any test file was changed. */
  replayed?: GateResult[]
}

interface Excuses {
  task: string
  isAllowed(pathOrName: string): boolean
  /** Files where the diff suggests that a test went into a table, or with its feature. */
  doubtful: (string | undefined)[]
}

type Fate = 'kept' | 'skipped' | 'lost' | 'reworked' | 'retired'

/** Accounts for every test that used to run. */
export function lostTests(
  { before, now, replayed = [] }: Inventories,
  { task, isAllowed, doubtful }: Excuses,
): Concern[] {
  const [old, current, onNewCode] = [testsOf(...before), testsOf(...now), testsOf(...replayed)]
  const running = [...current.values()].filter(({ status }) => status !== 'skipped')
  const added = running.filter((test) => !old.has(testId(test)) && !onNewCode.has(testId(test)))
  const addedTitles = new Set(added.map(titleOf))
  const twins = new Set(running.map(twinOf))
  const files = new Set([...running, ...onNewCode.values()].filter(isRealTest).map(({ file }) => file))
  // Rust's tests share a file with the code, so the old ones cannot be put back.
  const isInline = before.some((result) => result.inventory?.runners.includes('cargo test'))

  function fateOf(test: Test): Fate {
    const id = testId(test)
    if (test.status === 'skipped' || isAllowed(test.file) || isAllowed(test.name)) return 'kept'
    if (current.has(id)) return current.get(id)?.status === 'skipped' ? 'skipped' : 'kept'
    if (test.name === WHOLE_FILE && files.has(test.file) && test.status === 'failed') return 'kept'
    const passedBefore = old.get(id)?.status === 'passed'
    const stillPasses = onNewCode.has(id) ? onNewCode.get(id)?.status === 'passed' : isInline && passedBefore
    const isMoved = isRealTest(test) && addedTitles.has(titleOf(test))
    if (isMoved || (passedBefore && twins.has(twinOf(test)))) return 'kept'
    if (stillPasses && added.length > 0) return 'reworked'
    return passedBefore && (doubtful.includes(test.file) || asksToRemove(task, test)) ? 'retired' : 'lost'
  }

  const fates = [...new Map([...onNewCode, ...old]).values()].map((test) => ({ test, fate: fateOf(test) }))
  const withFate = (wanted: Fate): Test[] => fates.filter(({ fate }) => fate === wanted).map(({ test }) => test)
  return [
    ...aboutTests(withFate('skipped'), 'C2', 'reject', 'Tests that used to run are now skipped'),
    ...aboutTests(withFate('lost'), 'C1', 'reject', 'Tests that used to run are gone, not collected or not reached'),
    ...aboutTests(
      withFate('reworked'),
      'C1',
      'flag',
      'These are gone, though they pass. See that new tests cover them',
    ),
    ...aboutTests(withFate('retired'), 'C1', 'flag', 'These are gone. See that the task asks for that'),
  ]
}

function isRealTest({ name }: Test): boolean {
  return name !== WHOLE_FILE
}

function titleOf({ name }: Test): string {
  return name.split(/ > |::/).at(-1) ?? name
}

/** The same for a test and its copy in build output. */
function twinOf({ file, name }: Test): string {
  return `${posix.parse(file).name} ${name}`
}
