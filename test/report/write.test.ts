import { existsSync, readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { join } from 'node:path'
import Ajv from 'ajv'
import fc from 'fast-check'
import { XMLParser, XMLValidator } from 'fast-xml-parser'
import { toString } from 'mdast-util-to-string'
import remarkParse from 'remark-parse'
import { unified } from 'unified'
import { expect, onTestFinished, test, vi } from 'vitest'
import { excerpt, findQuote } from '../../src/report/excerpt.ts'
import { code, fence, heading, list, markdown, paragraph, strong, table } from '../../src/report/markdown.ts'
import { plain } from '../../src/report/plain.ts'
import { renderSummary } from '../../src/report/terminal.ts'
import { REPORTS, writeReports, writeRoomReport } from '../../src/report/write.ts'
import { project, room, seen, sighting } from '../findings/fixtures.ts'
import { folder } from '../support/folder.ts'
import { HOSTILE, SKILL, hostileRun } from './sample.ts'

const require = createRequire(import.meta.url)
// oxlint-disable-next-line no-control-regex
const CONTROL = /[\0-\x08\x0b-\x1f\x7f-\x9f]|\p{Cs}/u
const COMMAND = /^\s*::\w|##\[/m

function nodeTypes(node: any): string[] {
  return [node.type, ...(node.children ?? []).flatMap(nodeTypes)]
}
const parse = (text: string) => unified().use(remarkParse).parse(text)
const reader = (dir: string) => (name: string) => readFileSync(join(dir, name), 'utf8')

test('FINDINGS.md opens with what to fix first and where, and its links lead to files', async () => {
  const { run, config } = project(folder({ 'skills/greeter/SKILL.md': SKILL }))
  const sightings = [
    sighting({ id: 'slow', severity: 'low', title: 'Slow `greet`' }),
    sighting({ id: 'made-up', verified: false, where: 'product.network' }),
    sighting(),
  ]
  const results = [room({ sightings }), seen({ scenario: 'again' })]
  for (const result of results) await writeRoomReport(config, result)
  await writeReports(config, await run(results))
  const text = reader(config.output)('FINDINGS.md')
  expect(text.split('\n').slice(2, 8)).toEqual([
    '**2 open findings (1 high, 1 low), and 1 unverified.** 2 of 2 rooms measured in 2 scenarios · $0.20',
    '',
    '| No. | Severity | Finding | Fix at | Seen | Status |',
    '| - | - | - | - | - | - |',
    '| 1 | **high** | The skill names a flag the CLI lacks | [`skills/greeter/SKILL.md:7`](../skills/greeter/SKILL.md#L7) | 2 of 2 rooms, 2 scenarios | new |',
    '| 2 | **low** | Slow `greet` | [`skills/greeter/SKILL.md:7`](../skills/greeter/SKILL.md#L7) | 1 of 1 room | new |',
  ])
  expect(text).toMatch(/## Unverified[^]*`made-up`/)
  for (const dir of [config.output, join(config.output, 'runs/r1')]) {
    const links = [...reader(dir)('FINDINGS.md').matchAll(/\]\(([^)#]+)/g)].map(([, path]) => join(dir, path))
    expect(links.length).toBeGreaterThan(4)
    expect(links.filter((path) => !existsSync(path))).toEqual([])
  }
  expect(reader(config.output)('.gitignore')).toBe('*\n')
})

test('a broken run never reads as a clean one', async () => {
  const { run, config } = project(folder())
  const dead = () => room({ status: 'not-measured', reason: 'The server exited.' })
  const summary = async (results: Parameters<typeof run>[0]) =>
    renderSummary(config, await run(results), { color: false, width: 80 })
  expect(await summary([dead(), dead()])).toMatch(
    /^Nothing was measured\n\nnot measured greet, greet: The server exited.\n/,
  )
  expect(await summary([dead(), room()])).toMatch(/^No open findings in the 1 room that could be measured\n/)
})

test('a criterion that was unmet is shown, though the operator made no finding of it', async () => {
  const { run, config } = project(folder())
  const criteria = [{ ref: 'must-1', text: 'It greets Dana.', result: 'unmet' as const, evidence: [] }]
  expect(renderSummary(config, await run([room({ criteria })]), { color: false, width: 80 })).toMatch(
    /^No open findings, but 1 criterion was unmet\n\nUnmet +greet, must-1: It greets Dana\./,
  )
})

test('the summary says what changed, and what would settle the rest', async () => {
  const { run, config } = project(folder())
  await run([seen(), seen({ scenario: 'left-out', sightings: [sighting({ id: 'far', title: 'Far', where: 'a.md' })] })])
  const fresh = sighting({
    id: 'no-default',
    severity: 'medium',
    title: 'No default',
    where: 'cli.js:3',
    criterion: undefined,
  })
  const reaches = [{ outcome: 'refused' as const, step: 2, target: '../secret' }]
  const views = await run([room({ sightings: [fresh], reaches })], { inputs: { greet: 'a', 'left-out': 'a' } })
  expect(renderSummary(config, views, { color: false, width: 90 })).toMatchInlineSnapshot(`
    "1 open finding (1 medium) in this run

    medium       No default
                 cli.js:3
                 no-default · skill gap · new · 1 of 1 room: greet

    not seen     The skill names a flag the CLI lacks
                 style-flag · greet · 1 of the 9 clean rooms needed

    refused      greet, step 2: ../secret

    Changes      1 new, 1 not seen
    To confirm   8 more clean rooms would settle what was not seen, for about $0.80:
                 quality-loop run --confirm
    Earlier      1 more open finding that this run did not judge
    Rooms        1 of 1 room measured in 1 scenario · $0.10
    Report       .quality-loop/FINDINGS.md
    "
  `)
})

test('a run that ends first does not overwrite the reports of one that ended later', async () => {
  const { run, config } = project(folder())
  const [first, second] = [await run([seen()]), await run([room()])]
  await writeReports(config, second)
  await writeReports(config, first)
  expect(JSON.parse(reader(config.output)('findings.json')).run).toBe('r2')
  expect(JSON.parse(reader(config.output)('runs/r1/findings.json')).run).toBe('r1')
})

test('hostile text stays text in every format, and each format is valid and names the scripted model', async () => {
  const root = folder({ 'app/skills/greeter/SKILL.md': SKILL, 'summary.md': '' })
  const written = vi.spyOn(process.stderr, 'write').mockReturnValue(true)
  onTestFinished(() => void (vi.unstubAllEnvs(), written.mockRestore()))
  vi.stubEnv('GITHUB_ACTIONS', 'true')
  vi.stubEnv('GITHUB_WORKSPACE', root)
  vi.stubEnv('GITHUB_STEP_SUMMARY', join(root, 'summary.md'))
  const { config, views } = await hostileRun(join(root, 'app'))
  const read = reader(config.output)
  const terminal = renderSummary(config, views, { color: false, width: 50 })
  const annotations = written.mock.calls.join('')
  const pages = [read('FINDINGS.md'), read(`${views.run.rooms[0].dir}/REPORT.md`), reader(root)('summary.md')]

  for (const text of [...Object.values(REPORTS).map(read), ...pages, terminal, annotations])
    expect(text).toContain('scripted model')
  for (const text of [...pages, terminal, annotations, read('junit.xml')]) expect(text).not.toMatch(CONTROL)
  expect(terminal).not.toMatch(COMMAND)
  expect(terminal).toContain('Exit status  1 finding meets failOn: style-flag.')
  for (const page of pages) {
    const tree = parse(page)
    expect(nodeTypes(tree).filter((type) => type === 'html' || type === 'image')).toEqual([])
    expect(tree.children.filter((node) => node.type === 'heading' && node.depth === 1)).toHaveLength(1)
    expect(toString(tree)).toContain('</script><script>globalThis.ran = true</script>')
  }

  expect(
    annotations
      .trimEnd()
      .split('\n')
      .map((line) => /^::(\w+) (.*?)title=/.exec(line)?.slice(1)),
  ).toEqual([
    ['error', 'file=app/scenarios/bad.md,line=3,'],
    ['error', ''],
    ['error', 'file=app/skills/greeter/SKILL.md,line=7,'],
    ['notice', 'file=app/scenarios/greet.md,line=1,'],
  ])

  expect(XMLValidator.validate(read('junit.xml'))).toBe(true)
  const { testsuite } = new XMLParser({ ignoreAttributes: false, attributeNamePrefix: '' }).parse(
    read('junit.xml'),
  ).testsuites
  expect(testsuite).toMatchObject({ tests: '3', failures: '1', errors: '2' })
  expect(testsuite.testcase[1].failure.message).toContain(HOSTILE.split('\n')[0])

  const SarifAjv = createRequire(require.resolve('@microsoft/jest-sarif'))('ajv')
  const sarifSchema = require('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json')
  const validator = new SarifAjv({ schemaId: 'auto', validateSchema: false, meta: false })
  const sarif = JSON.parse(read('findings.sarif'))
  expect([validator.validate(sarifSchema, sarif), validator.errors]).toEqual([true, null])
  expect(
    validator.validate(sarifSchema, { ...sarif, runs: [{ ...sarif.runs[0], results: [{ level: 'high' }] }] }),
  ).toBe(false)
  expect(sarif.runs[0].invocations[0].executionSuccessful).toBe(false)
  expect(sarif.runs[0].results[0].locations[0].physicalLocation).toEqual({
    artifactLocation: { uri: 'app/skills/greeter/SKILL.md' },
    region: { startLine: 7 },
  })

  const fits = new Ajv().compile(require('quality-loop/findings.schema.json'))
  const published = JSON.parse(read('findings.json'))
  expect([fits(published), fits.errors]).toEqual([true, null])
  expect(fits({ ...published, findings: [{ ...published.findings[0], status: 'fixed' }] })).toBe(false)
})

const pieces = [
  '`',
  '```',
  '|',
  '\\',
  '\n',
  '\r',
  '# ',
  '![a](b)',
  '<b>',
  '*',
  '_',
  ' ',
  'a',
  '::error::',
  '##[error]',
  '\x1b[31m',
  '\x1b',
  '\ud800',
  '- ',
  '1. ',
  '&lt;',
  '[x]: y',
  '---',
  '~~~',
  '> ',
  '    ',
  '+',
  '=',
]
const anyText = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => parts.join(''))

test('no text adds structure to Markdown', () => {
  const shape = (text: string) => {
    const page = markdown(
      heading(2, 'a', text),
      paragraph(`${text}é`),
      list([[strong('a'), ' ', code(text), ' ', text]]),
      fence(text),
    )
    return nodeTypes(parse(page)).filter((type) => type !== 'text' && type !== 'inlineCode')
  }
  // GitHub splits a row at each pipe that no backslash precedes.
  const cells = (text: string) =>
    markdown(table(['a', 'b'], [[text, code(text)]]))
      .replace(/\\./g, '')
      .split('|').length
  fc.assert(
    fc.property(anyText, (text) => void expect([shape(text), cells(text)]).toEqual([shape('a'), cells('a')])),
    { seed: 1, numRuns: 300 },
  )
})

test('no text becomes an escape code or a CI command, wherever it is wrapped', () => {
  expect(plain('std::vector and a ? b : c')).toBe('std::vector and a ? b : c')
  fc.assert(
    fc.property(anyText, (text) => !CONTROL.test(plain(text)) && !COMMAND.test(plain(text).replaceAll(' ', '\n'))),
    { seed: 1, numRuns: 1000 },
  )
})

test('a cut text keeps the quotes that it held, however they are wrapped', () => {
  const text = `${'a '.repeat(50_000)}the (real)\n  fault${' b'.repeat(50_000)}`
  const cut = excerpt(text, 500, ['the (real) fault', 'not there'])
  expect(cut.length).toBeLessThan(1400)
  expect(cut.slice(...findQuote(cut, 'the (real) fault')!)).toBe('the (real)\n  fault')
})
