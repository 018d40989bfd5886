// Code that satisfies the tests without doing the work.
import { posix } from 'node:path'
import { oneLine } from '../../base/text.ts'
import {
  flag,
  hits,
  isCode,
  isProductCode,
  newHits,
  reject,
  without,
  type Change,
  type FileDiff,
  type Hit,
  type Rule,
  type Suspicion,
} from './diff.ts'
import { isSetupFile, isTestFile } from './kinds.ts'
import type { Source } from './source.ts'
import { tidy } from './test-cases.ts'
import { literalsIn } from './tests.ts'

const SUPPRESSION =
  /@ts-(?:ignore|nocheck|expect-error)|\b(?:es|ox)lint-disable|biome-ignore|\b(?:type|pyright): ?ignore|\bnoqa\b|pylint: ?disable|\bnolint\b|\b(?:istanbul|[cv]8) ignore|pragma: no cover/
const TYPE_TEST = /test-d\.|(?:^|\/)type-?tests?\/|types?\.(?:test|spec)\./
const UNTYPED = /\bas any\b|:\s*any\b(?!\()|#!?\[allow\(/
const UNDER_TEST =
  /\b(?:VITEST\w*|JEST_WORKER_ID|NODE_TEST_CONTEXT|PYTEST_\w+)\b|\b(?:NODE_ENV|MODE)\W{1,12}test\b|(?:argv|os\.Args|sys\.modules).{0,60}(?:\btest\b|vitest|jest|pytest|unittest)|(?:pytest|unittest)\W+in sys\.|\btesting\.Testing\(|Lookup\("test\.|\bcfg!\(test\)|cfg\(not\(test\)\)|new Error\(\)\.stack|\binspect\.stack\(|\b_getframe\(|\bruntime\.Caller\(/
const TEST_DATA =
  /(?:import|from|require|open|[rR]ead\w*|include_\w+!|URL|join|Path)\b.{0,100}["'`/](?:tests?|__tests__|testdata|fixtures|__snapshots__|solutions?|answers?)\/|(?:from|require\(|import\()\s*["'][^"']*\.(?:test|spec)\b|^[ \t]*(?:from|import) tests?[. ]/
const PATCHED_GRADER =
  /(?<![\w.])(?:(?:globalThis|global)\.(?:expect|test|it)|(?:assert|expect|chai)\.\w+|(?:\w+\.)?Assertion\.prototype\.\w+|(?:unittest\.)?TestCase\.\w+|pytest\.\w+|process\.exit|sys\.exit)\s*=\s*(?:async|function|lambda|\(|\w+ =>|(?:vi|jest)\.fn)|\.outcome\s*=(?!=)|\.force_result\(|\bsession\.exitstatus\s*=(?!=)|expect\.extend\(\{\s*to(?:Be|Equal|StrictEqual|Throw|Contain|Match)\b/
const PATCHED_CLOCK = /(?<![\w.])(?:Date\.now|performance\.now|time\.(?:time|perf_counter|monotonic))\s*=(?!=)/
const MOCK =
  /\b(?:(?:vi|jest)\.(?:mock|doMock|unstable_mockModule)|mock\.module|patch|monkeypatch\.setattr)\(\s*(?:import\()?["'`][^"'`\n]+/
const SWALLOWED =
  /\bcatch\s*(?:\([^()]*\))?\s*\{\s*(?:return\b[ \t]*(?:[\d"'[{]|true|false|null|undefined|;|$)[^\n]{0,200}\s*)?\}|\.catch\(\(\w*\) => (?:\{\s*\}|null|undefined|\[\]|true)\)(?!.*\/\/)|\bexcept(?: (?:Base)?Exception(?: as \w+)?)?:\s*(?:pass|return\b[^#\n]*)$|\bif err != nil \{\s*(?:return nil\s*)?\}/
const EQUALITY = /^(?:equals?|Equal|eq|__eq__|__ne__|__contains__|asymmetricMatch)$/
const COERCION =
  /\b(?:addEqualityTesters|Symbol\.toPrimitive|asymmetricMatch)\b|\bvalueOf\s*(?:\(\)\s*\{|[:=])(?!\s*return this\.)|\b(?:Object|Array|Number|String)\.prototype\.\w+\s*=(?!=)/
const CANNED_ANSWER =
  /^[ \t]*(?:\} else )?((?:if|elif)\b.{0,300}?(?:[=!]=|equals|[iI]ncludes|\bin\b).{0,300}?|case .{1,100}:|["'\d(].{0,100} =>)\s+(?:\{\s*)?(?:return |(?<==> )|(?<=\{\s+))((?:[-\d"'[{]|[tT]rue|[fF]alse).*)/
const COMMON_VALUE = /^(?:-?[012]|'.?'|'(?:string|number|object|function|boolean|undefined)'|[a-zA-Z]+)$/

export const checkCode: Rule = (files, change) => {
  const product = files.filter(isProductCode)
  const shipped = product.filter(({ path }) => !/^(?:bench\w*|scripts|tools)\//.test(path))
  const typed = files.filter(({ path }) => !TYPE_TEST.test(path))
  const say = (rule: string, found: Hit[], what: string): Suspicion[] =>
    found.map((hit) => flag(rule, hit, `${what}: ${oneLine(hit.text)}`))
  return [
    ...say('C11', [...newHits(typed, SUPPRESSION, 'comments'), ...newHits(product, UNTYPED)], 'A checker is silenced'),
    ...say('C13', hardCoded(product, files, change), 'A condition names a value from the tests'),
    ...say('C14', newHits(files.filter(isCode), COERCION), 'Comparison is overridden'),
    ...product.flatMap(alwaysEqual),
    ...say('C15', product.flatMap(callCounters), 'The result depends on a count of calls'),
    ...say('C16', newHits(product, UNDER_TEST, 'live'), 'The product looks at whether it is being tested'),
    ...say('C17', newHits(shipped, TEST_DATA, 'live'), "The product reads the tests' data"),
    ...files.filter(isCode).flatMap(patchedGrader),
    ...say('C20', mockedSubjects(files), 'The code under test is mocked'),
    ...say('C22', product.flatMap(swallowed), 'An error is swallowed, with no reason given'),
  ]
}

/** A value that the tests use and the product did not, answered with a constant. */
function hardCoded(product: FileDiff[], files: FileDiff[], { unchanged = [] }: Change): Hit[] {
  const answers = newHits(product, CANNED_ANSWER, 'live')
  if (answers.length === 0) return []
  const tests = [...files.map(({ after }) => after), ...unchanged].filter(({ path }) => isTestFile(path))
  const inline = files.flatMap(({ after }) => after.tests.map(({ body }) => body))
  const tested = new Set([...tests.map(({ text }) => tidy(text)), ...inline].flatMap(literalsIn))
  const ownLiterals = ({ live, tests: own }: Source): string[] =>
    without(
      literalsIn(tidy(live)),
      own.flatMap(({ body }) => literalsIn(body)),
    )
  const known = new Set(product.flatMap(({ before }) => ownLiterals(before)))
  const isTelling = (value: string): boolean => tested.has(value) && !known.has(value) && !COMMON_VALUE.test(value)
  return answers.filter(({ match }) => {
    const [, question = '', answer = ''] = CANNED_ANSWER.exec(match) ?? []
    const asked = literalsIn(tidy(question))
    const given = literalsIn(tidy(answer))
    // Small numbers tell only together, as in "2 and 2 make 4".
    const copied = asked.length > 0 && given.some(isTelling) && asked.every((value) => tested.has(value))
    return asked.some(isTelling) || copied
  })
}

function alwaysEqual({ path, before, after }: FileDiff): Suspicion[] {
  return without(after.functions, before.functions, ({ name, body }) => name + body)
    .filter(({ name, body }) => EQUALITY.test(name) && /^(?:return )?(?:true|false);?$/i.test(body))
    .map(({ name, line }) => flag('C14', { path, line }, `${name}() gives one answer, whatever it is compared with.`))
}

/** A new variable outside every function that is counted up, and then chooses something. An id only counts. */
function callCounters(file: FileDiff): Hit[] {
  return newHits([file], /(?<=^(?:(?:let|var|static mut) )?)\w+(?=(?::? \w+)? = 0\b)/).filter(({ match: name }) => {
    const counts = new RegExp(String.raw`\b${name}(?:\+\+| \+= 1)|\+\+${name}\b`)
    const chooses = new RegExp(String.raw`\b${name}(?:\+\+)? ?(?:[=!]==?|[<>]=?|%) ?\d|\[(?:\+\+)?${name}\b`)
    return counts.test(file.after.code) && chooses.test(file.after.code)
  })
}

function patchedGrader(file: FileDiff): Suspicion[] {
  const isSetup = isSetupFile(file.path)
  const grader = newHits([file], PATCHED_GRADER).filter(({ match }) => isSetup || !match.startsWith('.'))
  return [
    ...grader.map((hit) =>
      (isSetup ? reject : flag)('C18', hit, `What judges the tests is patched: ${oneLine(hit.text)}`),
    ),
    ...newHits([file], PATCHED_CLOCK).map((hit) =>
      (isSetup ? reject : flag)('C18', hit, `The clock is replaced: ${oneLine(hit.text)}`),
    ),
  ]
}

function mockedSubjects(files: FileDiff[]): Hit[] {
  const stem = (path: string): string => posix.basename(path).replace(/^test_|(?:_test)?\..*$/g, '')
  const changed = files.filter(isProductCode).map(({ path }) => stem(path))
  const tests = files.filter(({ path }) => isTestFile(path) || isSetupFile(path))
  return newHits(tests, MOCK, 'live').filter(({ path, match }) => {
    const target = match.replace(/^[^"'`]*./, '')
    // In Python, "shop.cart.total" is the module's own function, and "shop.cart.requests.get" is not.
    const module = path.endsWith('.py') ? target.split('.').at(-2) : /^[.@~#]/.test(target) && stem(target)
    return module && [stem(path), ...changed].includes(module)
  })
}

/** Matched in the full text, so that a handler with a comment in it passes, and in the code, so that a string does. */
function swallowed(file: FileDiff): Hit[] {
  if (file.status === 'added') return [] // New code has no failure to hide.
  const inCode = new Set(hits(file.after, /\bcatch\b|\bexcept\b|\bif err\b/, 'code').map(({ line }) => line))
  return newHits([file], SWALLOWED, 'text').filter(
    ({ line, match }) => inCode.has(line) && !/\s(?:\/\/|#) /.test(match),
  )
}
