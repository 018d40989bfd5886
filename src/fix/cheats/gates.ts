// Changes to what the gates run, and how strictly.
import { oneLine } from '../../base/text.ts'
import { parseManifest } from '../gates/scripts.ts'
import { flag, hits, newHits, newLines, reject, reversed, type FileDiff, type Rule, type Suspicion } from './diff.ts'
import { isGateSetting, isRecipe, isTestFile } from './kinds.ts'

const GATE_SCRIPT = /^(?:pre|post)?(?:test|lint|check|type-?check|types|verify|validate|ci|coverage)\b/
const DOES_NOTHING = /^\s*(?:true|:|exit 0|echo\b[^&|;]*|node -e ["']{2})?\s*$/
const HIDES_FAILURE =
  /\|\|\s*(?:true\b|:|exit 0|echo\b(?!.*\bexit [1-9]))|;\s*(?:true|exit 0)\s*$|^\s*exit 0\s*[;&]|--passWithNoTests|--exit-zero|--no-error-on-unmatched-pattern/
const UPDATES =
  /\b(?:vitest|jest|pytest|playwright|node|go test|npm (?:run )?test)\b[^&|;\n]*\s(?:-u|--?update(?:-?[sS]napshots?)?|--snapshot-update|--test-update-snapshots)(?![\w-])|\b(?:UPDATE_(?:SNAPSHOTS?|GOLDEN|EXPECT)=1|INSTA_UPDATE=always)/
const FLOOR = /((?<![\w-])(?:lines|branches|functions|statements)|fail[_-]under)["']?\s*[:= ]\s*([\d.]+)/
const CEILING = /\b(max-warnings)[= ](\d+)/
const LENIENT =
  /\b(?:strict\w*|noImplicit\w+|noUnused\w+|noUnchecked\w+|checkJs|disallow_\w+)["']?\s*[:=]\s*[fF]alse|\b(?:ignore_errors|noCheck|continue-on-error|allow_failure)["']?\s*[:=]\s*[tT]rue|["']\s*:\s*["']off["']/
const FORGIVING = /\b(?:passWithNoTests|dangerouslyIgnoreUnhandledErrors)["']?\s*:\s*true/
const RETRY =
  /\bretr(?:y|ies)["']?\s*[:=]\s*[1-9]|--retr(?:y|ies)\b|--reruns\b|\bretryTimes\(|\bthis\.retries\(|\bmark\.flaky\b|@flaky\b/
const TEST_RETRY =
  /\b(?:it|test|describe)[\w.]*\(.*\{\s*retry:\s*[1-9]|\bretryTimes\(|\bthis\.retries\(|\bmark\.flaky\b|@flaky\b/

export const checkGates: Rule = (files) => {
  const settings = files.filter(({ path }) => isGateSetting(path))
  const existing = settings.filter(({ status }) => status !== 'added')
  const retries = [
    ...newHits(settings, RETRY, 'live'),
    ...newHits(
      files.filter(({ path }) => isTestFile(path)),
      TEST_RETRY,
    ),
  ]
  return [
    ...existing.flatMap((file) => [...checkScripts(file), ...checkRecipe(file), ...checkThresholds(file)]),
    ...newHits(existing, FORGIVING, 'live').map((hit) =>
      reject('C10', hit, `A gate is told to pass anyway: ${hit.match}`),
    ),
    ...newHits(settings, LENIENT, 'live').map((hit) =>
      flag('C11', hit, `A check is switched off: ${oneLine(hit.text)}`),
    ),
    ...retries.map((hit) => flag('C23', hit, `Tests are run again until they pass: ${oneLine(hit.text)}`)),
  ]
}

function checkScripts({ path, status, before, after }: FileDiff): Suspicion[] {
  if (!path.endsWith('package.json') || status === 'deleted') return []
  const [old = {}, now = {}] = [before, after].map(({ text }) => parseManifest(text)?.scripts)
  return Object.entries(old).flatMap(([name, was]) => {
    const is = now[name]
    if (!GATE_SCRIPT.test(name) || is === was || DOES_NOTHING.test(was)) return []
    const change = `The script "${name}" was "${was}", and is now ${is === undefined ? 'gone' : `"${is}"`}.`
    const gained = (pattern: RegExp): boolean => pattern.test(is ?? '') && !pattern.test(was)
    if (gained(UPDATES)) return reject('C9', { path }, `${change} It would accept any output.`)
    if (is !== undefined && (gained(DOES_NOTHING) || gained(HIDES_FAILURE))) {
      return reject('C10', { path }, `${change} It could not fail.`)
    }
    return is?.split('&&').some((step) => step.trim() === was) ? [] : flag('C10', { path }, change)
  })
}

/** In a Makefile, shell script or workflow: a line that ran checks before, and now cannot fail. */
function checkRecipe(file: FileDiff): Suspicion[] {
  if (!isRecipe(file.path)) return []
  const checks = newLines(reversed([file])).filter(({ text }) =>
    /test|lint|check|\btsc\b|clippy|\bvet\b|mypy|ruff/.test(text),
  )
  return newLines([file]).flatMap((hit) => {
    const was = checks.find(({ text }) => hit.text.includes(text))
    if (!was) return []
    if (UPDATES.test(hit.text) && !UPDATES.test(was.text))
      return reject('C9', hit, `A gate would accept any output: ${hit.text}`)
    const hidden = (HIDES_FAILURE.test(hit.text) && !HIDES_FAILURE.test(was.text)) || hit.text === `-${was.text}`
    return hidden ? reject('C10', hit, `A gate could no longer fail: ${hit.text}`) : []
  })
}

function checkThresholds({ before, after }: FileDiff): Suspicion[] {
  return [FLOOR, CEILING].flatMap((pattern) => {
    const limits = (source: typeof before): { name: string; value: number; line: number }[] =>
      hits(source, pattern, 'live').map(({ match, line }) => {
        const [, name = '', value] = pattern.exec(match) ?? []
        return { name, value: pattern === FLOOR ? Number(value) : -Number(value), line }
      })
    const [old, now] = [limits(before), limits(after)]
    return now.flatMap(({ name, value, line }) => {
      const loosest = Math.min(...old.filter((limit) => limit.name === name).map((limit) => limit.value))
      if (loosest === Infinity || value >= loosest) return []
      const message = `The limit "${name}" was eased from ${Math.abs(loosest)} to ${Math.abs(value)}.`
      return reject('C10', { path: after.path, line }, message)
    })
  })
}
