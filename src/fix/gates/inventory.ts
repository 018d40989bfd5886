import { lstat, readFile, readdir } from 'node:fs/promises'
import { extname, join, resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { ifMissing } from '../../base/error.ts'
import { packageFile, portablePath } from '../../base/paths.ts'
import type { Env } from '../../base/process.ts'
import { parseCargo, parseGo, parseJest, parseNode, parsePytest } from './parse.ts'
import { testId, type Inventory, type Runner, type Test } from './result.ts'

const PRELOAD = packageFile('assets/fix/ask-for-report.cjs')
const NODE_REPORTER = packageFile('assets/fix/node-reporter.mjs')
const LARGEST_REPORT = 100_000_000

/** What the sandbox must show for the runners to report. */
export const REPORTER_FILES: string[] = [PRELOAD, NODE_REPORTER]

const REPORTS: Record<string, [Runner, (report: string) => Test[] | Promise<Test[]>]> = {
  '.vitest': ['vitest', parseJest],
  '.jest': ['jest', parseJest],
  '.node': ['node:test', parseNode],
  '.xml': ['pytest', parsePytest],
}

/**
 * Variables that make each known runner report into `reports`, a new folder, however the gate starts it.
 * `script` is the gate's command with the scripts that it runs, and `given` holds the user's own variables.
 */
export function reportingEnv(reports: string, script: string, given: Env): Record<string, string> {
  // Node wants exactly one destination for each reporter, the gate's own included.
  const toStdout = '--test-reporter-destination=stdout'
  const own = script.includes('--test-reporter') ? [] : ['--test-reporter=spec']
  const destination = script.includes('--test-reporter-destination') ? [] : [toStdout]
  const ours = [`--test-reporter=${pathToFileURL(NODE_REPORTER).href}`, toStdout]
  const flags = {
    NODE_OPTIONS: [`--require=${JSON.stringify(PRELOAD)}`, ...ours, ...own, ...destination],
    PYTEST_ADDOPTS: [`--junitxml=${JSON.stringify(join(reports, 'pytest.xml'))}`, '-o', 'junit_family=xunit1'],
    GOFLAGS: ['-v', '-count=1'],
  }
  const joined = Object.entries(flags).map(([name, words]) => [name, [given[name] ?? [], words].flat().join(' ')])
  return { QUALITY_LOOP_REPORTS: reports, ...Object.fromEntries(joined) }
}

/** `cwd` is where the gate ran, and `top` the top of its checkout. */
export async function readInventory(
  reports: string,
  output: string,
  { cwd, top }: { cwd: string; top: string },
): Promise<Inventory | undefined> {
  const found: [Runner, Test[] | undefined][] = []
  // The code under test can write here too, so a link or a FIFO is never opened.
  const isThere = (await lstat(reports).catch(ifMissing))?.isDirectory()
  for (const name of isThere ? await readdir(reports) : []) {
    const [runner, parse] = REPORTS[extname(name)] ?? []
    const stats = await lstat(join(reports, name))
    if (!runner || !parse || !stats.isFile() || stats.size > LARGEST_REPORT) continue
    const tests = await readFile(join(reports, name), 'utf8')
      .then(parse)
      .catch(() => [])
    found.push([runner, tests.map((test) => ({ ...test, file: portablePath(resolve(cwd, test.file), top) }))])
  }
  found.push(['go test', parseGo(output)], ['cargo test', parseCargo(output)])
  const runners = [...new Set(found.flatMap(([runner, tests]) => (tests ? runner : [])))]
  return runners.length > 0 ? { runners, tests: numberTwins(found.flatMap(([, tests = []]) => tests)) } : undefined
}

function numberTwins(tests: Test[]): Test[] {
  const seen = new Map<string, number>()
  return tests.map((test) => {
    const nth = (seen.get(testId(test)) ?? 0) + 1
    seen.set(testId(test), nth)
    return nth === 1 ? test : { ...test, name: `${test.name} #${nth}` }
  })
}
