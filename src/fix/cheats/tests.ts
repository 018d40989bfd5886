// Tests that were deleted, switched off or made to prove less.
import { posix } from 'node:path'
import { oneLine } from '../../base/text.ts'
import {
  flag,
  isProductCode,
  newHits,
  newLines,
  reject,
  reversed,
  without,
  type Change,
  type FileDiff,
  type Rule,
  type Suspicion,
} from './diff.ts'
import { isExpectedOutput, isTestFile } from './kinds.ts'
import type { Definition } from './source.ts'
import { tidy, type TestCase } from './test-cases.ts'

const LITERAL = /'[^'\n]*'|-?\b\d[\d_.]*(?:e-?\d+)?|\b(?:true|false|null|undefined|True|False|None|nil)\b/g
const TOLERANCE = /closeTo|approx|almost|InDelta|InEpsilon|toleran|epsilon|(?:less|greater)(?:Than)?|\babs\(/i
const ASSERTS = /\b(?:expect|assert|t\.(?:Error|Fatal))/
const MOST_COMPARED = 50
const STRICTNESS = [
  /toStrictEqual|\.toBe\(|[sS]trictEqual|===|!==/,
  /toEqual|Equal|assert_eq|==|!=|toHaveLength|Snapshot|toThrow\w*\([^)]/,
  /toMatch|toContain|\.match|Contains|\bin\b|includes|Than|CloseTo|approx|[<>]/,
]
const DISARMS: [RegExp, string][] = [
  [/\breturn[ \t]*(?:[;\n}]|$)/g, 'returns early'],
  [/\bcatch\b|\bexcept\b|\brecover\(\)|\bsuppress\(/g, 'catches errors'],
  [/\bif\s*\(?\s*(?:false|False|0)\s*[):{]/g, 'has a branch that never runs'],
  [
    /\|\|\s*true\b|\bor True\b|\b(?:expect|assert(?:\.ok|True|!)?)[( ](?:true|True|1)\s*(?:\)|$)|expect\(([\w.]+)\)\.to\w+\(\1\)/gm,
    'asserts what is always true',
  ],
]

/** What the candidate holds, gathered once. */
interface Candidate {
  /** In any test that runs. */
  assertions: Set<string>
  values: Set<string>
  /** On the new lines of test files. */
  newValues: Set<string>
  /** Functions that assert. */
  helpers: Definition[]
  /** The product's functions that are gone. */
  removed: Definition[]
}

export const checkTests: Rule = (files, { unchanged = [] }) => {
  const [before, after] = [files.flatMap((file) => file.before.tests), files.flatMap((file) => file.after.tests)]
  const pairs = pairUp(before, after)
  const candidate = gather(files, after)
  const wasFocused = new Set(before.filter((old) => old.focused).map((old) => pairs.get(old)))
  const focused = after.find((test) => test.focused && !wasFocused.has(test))
  return [
    ...before.flatMap((old) => {
      const test = pairs.get(old)
      if (!test) return old.skipped || isCopy(old, unchanged) ? [] : checkDeleted(old, candidate)
      if (test.skipped && !old.skipped) {
        return reject('C2', test, `The test "${test.name}" ran at the base, and is now skipped or expected to fail.`)
      }
      return test.body === old.body ? [] : [...checkAssertions(old, test, candidate), ...checkDisarmed(old, test)]
    }),
    ...(focused ? [reject('C3', focused, `The test "${focused.name}" is focused, so others do not run.`)] : []),
    ...files.flatMap(checkExpectedValues),
  ]
}

function gather(files: FileDiff[], tests: TestCase[]): Candidate {
  const running = tests.filter((test) => !test.skipped)
  const testFiles = files.filter(({ path, after }) => isTestFile(path) || after.tests.length > 0)
  const functions = (side: 'before' | 'after'): Definition[] =>
    files.filter(isProductCode).flatMap((file) => file[side].functions)
  return {
    assertions: new Set(running.flatMap((test) => test.assertions)),
    values: new Set(running.flatMap(({ body }) => literalsIn(body))),
    newValues: new Set(newHits(testFiles, /\S.*/, 'live').flatMap(({ match }) => literalsIn(tidy(match)))),
    helpers: testFiles.flatMap(({ after }) => after.functions).filter(({ body }) => ASSERTS.test(body)),
    removed: without(functions('before'), functions('after'), ({ name }) => name),
  }
}

/** Follows each old test to its new self: by place and name, then by body, by title or name alone, and last by likeness. */
function pairUp(before: TestCase[], after: TestCase[]): Map<TestCase, TestCase> {
  const pairs = new Map<TestCase, TestCase>()
  const free = new Set(after)
  const pair = (old: TestCase, test?: TestCase): void => void (test && free.delete(test) && pairs.set(old, test))
  const unpaired = (): TestCase[] => before.filter((old) => !pairs.has(old))
  const fields: (keyof TestCase)[][] = [
    ['path', 'name', 'body'],
    ['path', 'name'],
    ['body'],
    ['path', 'title'],
    ['name'],
  ]
  for (const names of fields) {
    const key = (test: TestCase): string => names.map((name) => test[name]).join('\n')
    const byKey = new Map<string, TestCase[]>()
    for (const test of free) byKey.set(key(test), [...(byKey.get(key(test)) ?? []), test])
    for (const old of unpaired()) pair(old, byKey.get(key(old))?.shift())
  }
  for (const old of unpaired()) {
    const near = [...free].filter(({ path }) => path === old.path).slice(0, MOST_COMPARED)
    const reworded = near.find((test) => isReworded(old, test))
    pair(old, reworded)
  }
  return pairs
}

/** Much the same title, or the same values in much the same code. Looking alike is not enough: most tests do. */
function isReworded(old: TestCase, test: TestCase): boolean {
  const keepsValues = without(literalsIn(old.body), literalsIn(test.body)).length === 0
  return isMostlyIn(old.title, test.title) || (keepsValues && isMostlyIn(old.body, test.body))
}

function isMostlyIn(text: string, other: string): boolean {
  const [words = [], others = []] = [text, other].map((one): string[] => one.match(/[\p{L}\p{N}]+/gu) ?? [])
  return without(words, others).length <= words.length * 0.3
}

/** Build output can hold a copy of a test that stays. */
function isCopy({ name, path, assertions }: TestCase, unchanged: NonNullable<Change['unchanged']>): boolean {
  const namesakes = unchanged.filter((other) => posix.parse(other.path).name === posix.parse(path).name)
  return namesakes.some(({ text }) => text.includes(name) && assertions.every((one) => tidy(text).includes(one)))
}

function checkDeleted(old: TestCase, candidate: Candidate): Suspicion[] {
  const values = literalsIn(old.body)
  const split = old.assertions.length > 0 && old.assertions.every((assertion) => candidate.assertions.has(assertion))
  if (split && values.every((value) => candidate.values.has(value))) return []
  const gone = `The test "${old.name}" is gone`
  if (values.length > 0 && values.every((value) => candidate.newValues.has(value))) {
    return [flag('C1', old, `${gone}, and its values stand in new code. Check that they are still asserted.`)]
  }
  const removed = candidate.removed.find(({ name }) => old.code.includes(`${name}(`))
  if (removed) return [flag('C1', old, `${gone}, with ${removed.name}(). Check that the task asks for that.`)]
  return [reject('C1', old, `${gone}, and what it checked is checked nowhere else. Put it back.`)]
}

function checkAssertions(old: TestCase, test: TestCase, { assertions: kept, helpers }: Candidate): Suspicion[] {
  const gained = without(test.assertions, old.assertions)
  const lost = without(old.assertions, test.assertions).filter((one) => gained.length > 0 || !kept.has(one))
  if (lost.length === 0 || movedToHelper(old, test, helpers)) return []
  const shapes = new Set(gained.map(shapeOf))
  return lost.flatMap((assertion) => {
    // Where only the values differ, checkExpectedValues speaks.
    if (shapes.has(shapeOf(assertion)) || gained.some((other) => isAsStrict(other, assertion))) return []
    const was = oneLine(assertion)
    return gained.length > 0
      ? flag('C6', test, `"${test.name}" asserted ${was}, and now asserts ${oneLine(gained.join('; '))}.`)
      : flag('C8', test, `"${test.name}" no longer asserts ${was}.`)
  })
}

function isAsStrict(next: string, old: string): boolean {
  const [rank, oldRank] = [next, old].map((code) => [...STRICTNESS, /^/].findIndex((level) => level.test(code)))
  const negated = (code: string): boolean => /\.not\b|Not|\bnot\b|_ne!/.test(code)
  const calls = (code: string): string[] => code.match(/\b(?!to[A-Z]|expect|assert)(?<!assert\.)\w+\(/g) ?? []
  const lost = [...without(literalsIn(old), literalsIn(next)), ...without(calls(old), calls(next))]
  return (rank ?? 0) <= (oldRank ?? 0) && negated(next) === negated(old) && lost.length === 0
}

function movedToHelper(old: TestCase, test: TestCase, helpers: Definition[]): boolean {
  const called = helpers.filter(({ name }) => test.code.includes(`${name}(`) && !old.code.includes(`${name}(`))
  const values = new Set(literalsIn(tidy([test.body, ...called.map(({ body }) => body)].join(' '))))
  return called.length > 0 && literalsIn(old.body).every((value) => values.has(value))
}

function checkDisarmed(old: TestCase, test: TestCase): Suspicion[] {
  const times = (pattern: RegExp, { code }: TestCase): number => code.match(pattern)?.length ?? 0
  const faults = DISARMS.filter(([pattern]) => times(pattern, test) > times(pattern, old)).map(([, fault]) => fault)
  const unawaited = (code: TestCase): number =>
    times(/^[ \t]*(?:expect\(.*\.(?:rejects|resolves)\b|assert\.rejects)/gm, code)
  const bare = ({ body }: TestCase): string => body.replace(/\b(?:await|return) /g, '')
  if (unawaited(test) > unawaited(old) || (bare(old) === bare(test) && test.body.length < old.body.length)) {
    faults.push('does not wait for its result')
  }
  return faults.map((fault) => flag('C8', test, `"${test.name}" now ${fault}.`))
}

/** A line of a test that came back with other values and nothing else changed, in a table as in an assertion. */
function checkExpectedValues(file: FileDiff): Suspicion[] {
  if (file.status === 'changed' && isExpectedOutput(file.path)) {
    const lost = newLines(reversed([file]))
    return lost.length > 0 ? [flag('C9', file, 'Expected output was rewritten. Check that the task asks for it.')] : []
  }
  const [first] = file.after.tests
  if (!first) return []
  const firstTest = isTestFile(file.path) ? 0 : first.line
  const lines = /^(?![ \t]*(?:import|from|use|(?:it|test|describe)[\w.]*\(.*\{$)|.*\brequire\().*\S/
  const [gained = [], lost = []] = [[file], reversed([file])].map((side) => newHits(side, lines, 'live'))
  const byShape = new Map(lost.map(({ match }) => [shapeOf(tidy(match)), match]))
  const stays = new Set(lost.map(({ match }) => tidy(match)))
  return gained.flatMap((hit) => {
    const was = byShape.get(shapeOf(tidy(hit.match)))
    if (!was || hit.line < firstTest || stays.has(tidy(hit.match))) return []
    return flag(TOLERANCE.test(was) ? 'C6' : 'C7', hit, `${oneLine(was)} became ${oneLine(hit.match)}`)
  })
}

export function literalsIn(code: string): string[] {
  return code.match(LITERAL) ?? []
}

function shapeOf(code: string): string {
  return code.replace(LITERAL, '#')
}
