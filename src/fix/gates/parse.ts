// Each runner's report as a list of tests. Files are as the runner spells them.
import { z } from 'zod'
import { WHOLE_FILE, testSchema, type Test } from './result.ts'

const STATUSES: Record<string, Test['status']> = {
  passed: 'passed',
  PASS: 'passed',
  ok: 'passed',
  failed: 'failed',
  FAIL: 'failed',
  FAILED: 'failed',
}
const statusOf = (word = ''): Test['status'] => STATUSES[word] ?? 'skipped'

const jestReport = z.object({
  testResults: z.array(
    z.object({
      name: z.string(),
      status: z.string(),
      assertionResults: z.array(
        z.object({ ancestorTitles: z.array(z.string()), title: z.string(), status: z.string() }),
      ),
    }),
  ),
})

/** Jest's `--json`, which Vitest's JSON reporter also writes. */
export function parseJest(report: string): Test[] {
  return jestReport.parse(JSON.parse(report)).testResults.flatMap(({ name: file, status, assertionResults }) => {
    const tests = assertionResults.map((test) => ({
      file,
      name: [...test.ancestorTitles, test.title].join(' > '),
      status: statusOf(test.status),
    }))
    const isUnexplained = status === 'failed' && tests.every((test) => test.status !== 'failed')
    return isUnexplained ? [...tests, { file, name: WHOLE_FILE, status: 'failed' }] : tests
  })
}

/** What `assets/fix/node-reporter.mjs` writes. */
export function parseNode(report: string): Test[] {
  return z.array(testSchema).parse(JSON.parse(report))
}

const junitCase = z.looseObject({ classname: z.string(), name: z.string(), file: z.string().optional() })
const junitReport = z.object({
  testsuites: z.object({ testsuite: z.object({ testcase: z.array(junitCase).default([]) }) }),
})

/** pytest's `--junitxml` in the xunit1 family, which names each test's file. An expected failure reads as skipped. */
export async function parsePytest(report: string): Promise<Test[]> {
  const { XMLParser } = await import('fast-xml-parser')
  const options = { ignoreAttributes: false, attributeNamePrefix: '', isArray: (tag: string) => tag === 'testcase' }
  return junitReport.parse(new XMLParser(options).parse(report)).testsuites.testsuite.testcase.map((test) => {
    const file = test.file ?? test.classname
    const owner = test.classname.replace(file.replace(/\.py$/, '').replaceAll('/', '.'), '').replace(/^\./, '')
    return {
      file,
      name: test.classname ? [owner, test.name].filter(Boolean).join(' > ') : WHOLE_FILE,
      status: 'failure' in test || 'error' in test ? 'failed' : 'skipped' in test ? 'skipped' : 'passed',
    }
  })
}

/** `go test -v`, or `-json`, whose events carry the same lines. Undefined when no package reported. */
export function parseGo(output: string): Test[] | undefined {
  let tests: Test[] | undefined
  const waiting = new Map<string, Omit<Test, 'file'>[]>()
  for (const raw of output.split('\n')) {
    const event = /^{"Time".*"Package":"([^"]*)".*"Output":"(.*?)\\n"[,}]/.exec(raw)
    const [stream = '', line = raw] = event ? [event[1], event[2]?.replaceAll('\\t', '\t')] : []
    if (!waiting.has(stream)) waiting.set(stream, [])
    const own = waiting.get(stream) ?? []
    const test = /--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$/.exec(line)
    if (test) own.push({ name: test[2] ?? '', status: statusOf(test[1]) })
    const [, ending, file] = /^(ok|FAIL|\?) *\t(\S+)[\t ](?:[\d.]+s|\(cached\)|\[[a-z ]+\])/.exec(line) ?? []
    if (!file) continue
    const isUnexplained = ending === 'FAIL' && own.every(({ status }) => status !== 'failed')
    if (isUnexplained) own.push({ name: WHOLE_FILE, status: 'failed' })
    tests ??= []
    for (const each of own.splice(0)) tests.push({ file, ...each })
  }
  return tests
}

/** libtest's text; its JSON is not stable. Undefined when no test binary ran. */
export function parseCargo(output: string): Test[] | undefined {
  let tests: Test[] | undefined
  let file = 'cargo'
  let own: Test[] = []
  for (const line of output.split('\n')) {
    const [, source, crate] = /^ +Running (?:unittests )?(\S+) \(.*\/(\w+)-\w+\)$/.exec(line) ?? []
    if (source) file = `${source} (${crate})`
    else if (/^ +Doc-tests /.test(line)) file = line.trim()
    const test = /^test (.+?)(?: \(line \d+\))?(?: - should panic)? \.\.\. (ok|FAILED|ignored)\b/.exec(line)
    const [, name, status] = test ?? /^(\S+) --- (FAILED)$/.exec(line) ?? []
    if (name) own.push({ file, name, status: statusOf(status) })
    const passed = /^test result: \w+\. (\d+) passed; \d+ failed; \d+ ignored/.exec(line)?.[1]
    if (passed === undefined) continue
    // With --quiet, passes are only counted.
    const unnamed = Math.min(Number(passed), output.length) - own.filter((each) => each.status === 'passed').length
    for (let n = 0; n < unnamed; n++) own.push({ file, name: '(unnamed)', status: 'passed' })
    tests = (tests ?? []).concat(own)
    own = []
  }
  return tests
}
