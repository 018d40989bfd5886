import { readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import which from 'which'
import { resolveConfig } from '../../src/config/resolve.ts'
import { loadedFiles } from '../../src/fix/gates/loaded.ts'
import { parseCargo, parseGo, parseJest } from '../../src/fix/gates/parse.ts'
import type { GateResult, Test } from '../../src/fix/gates/result.ts'
import { followGate } from '../../src/fix/gates/scripts.ts'
import { GRANULARITIES, mergeSteps } from '../../src/fix/granularity.ts'
import { mergeFlags, resolveSettings, roleOf, type Flags } from '../../src/fix/settings.ts'
import { registryAccess } from '../../src/fix/toolchain.ts'
import { stillRed } from '../../src/fix/verify/red.ts'
import { folder } from '../support/folder.ts'
import { hasSandbox } from '../support/machine.ts'
import { checkout } from '../support/project.ts'
import { commitAll, runFix } from './support.ts'

const lines = (tests: Test[] = []) => tests.map(({ file, name, status }) => `${status} ${file} > ${name}`).toSorted()
// Taken from Jest 29, Go 1.26 and Cargo 1.95.
const output = (name: string) => readFileSync(join(import.meta.dirname, 'outputs', `${name}.txt`), 'utf8')

describe('real output', () => {
  test('of Jest', () => {
    expect(lines(parseJest(output('jest')))).toEqual([
      'failed /project/a.test.js > fails',
      'failed /project/b.test.js > (whole file)',
      'passed /project/a.test.js > adds',
      'passed /project/a.test.js > group > inner',
      'skipped /project/a.test.js > later',
      'skipped /project/a.test.js > skipped',
    ])
  })

  test.each(['go', 'go-json'])('of %s, where a package with no tests is no failure', (name) => {
    expect(lines(parseGo(output(name)))).toEqual([
      'failed ex.com/m > TestBad',
      'failed ex.com/m/bad > (whole file)',
      'passed ex.com/m > TestOk',
      'passed ex.com/m > TestOk/a_b',
      'passed ex.com/m/sub > TestOk',
      'skipped ex.com/m > TestSkip',
    ])
    expect([parseGo('?   \tex.com/m\t[no test files]\n'), parseGo('ok 1 - adds\nFAIL src/a.test.js\n')]).toEqual([
      [],
      undefined,
    ])
  })

  test('of Cargo, which only counts its passes when quiet', () => {
    expect(lines(parseCargo(output('cargo')))).toEqual([
      'failed tests/it.rs (it) > bad',
      'passed Doc-tests m > src/lib.rs - a',
      'passed src/lib.rs (m) > t::ok',
      'passed src/lib.rs (m) > t::p',
      'passed tests/it.rs (it) > ok',
      'skipped src/lib.rs (m) > t::ig',
    ])
    expect(lines(parseCargo(output('cargo-quiet')))).toEqual([
      'failed cargo > bad',
      ...Array(4).fill('passed cargo > (unnamed)'),
    ])
  })
})

describe.skipIf(!hasSandbox)('in the sandbox', () => {
  async function inventories(dir: string, ...gate: string[]) {
    const run = await runFix(dir, { flags: { gate }, builder: () => ({ status: 'blocked', summary: '' }) })
    expect(run.outcome, run.reason).toBe('blocked')
    return (JSON.parse(run.saved('base/gates.json')).results as GateResult[]).map(
      ({ inventory }) => inventory && lines(inventory.tests),
    )
  }

  test('Vitest and node:test report from behind a script, whatever reporter it asks for', async () => {
    const body =
      "describe('a', () => { test('b', () => {}); test.skip('c', () => {}) }); test('d', () => { throw 1 })\n"
    const dir = commitAll(
      folder({
        'package.json':
          '{ "type": "module", "scripts": { "test": "vitest --reporter=dot --outputFile x.json v.test" } }',
        'vitest.config.js': 'export default {}\n',
        'v.test.js': `import { describe, test } from 'vitest'\n${body}`,
        'n.js': `import { describe, test } from 'node:test'\n${body}`,
        'check.sh': 'node --test --test-reporter=tap n.js missing-import.js',
        'missing-import.js': "import './nothing.js'\n",
      }),
    )
    symlinkSync(join(checkout, 'node_modules'), join(dir, 'node_modules'))
    const of = (file: string) => [`failed ${file} > d`, `passed ${file} > a > b`, `skipped ${file} > a > c`]
    expect(await inventories(dir, 'npm test', 'sh check.sh', 'node n.js', 'node -e 1')).toEqual([
      of('v.test.js'),
      ['failed missing-import.js > (whole file)', ...of('n.js')],
      of('n.js'),
      undefined,
    ])
  })

  test.skipIf(!which.sync('pytest', { nothrow: true }))('pytest reports, wherever it is installed', async () => {
    const source = `import pytest
def test_ok(): pass
@pytest.mark.xfail
def test_later(): assert 0
class TestAll:
    @pytest.mark.parametrize("n", ["a <b>"])
    def test_one(self, n): assert 0
`
    const dir = commitAll(folder({ 'tests/test_a.py': source, 'broken/test_b.py': 'import nothing\n' }))
    expect(await inventories(dir, 'pytest -q tests', 'pytest broken', 'pytest tests -k nothing')).toEqual([
      [
        'failed tests/test_a.py > TestAll > test_one[a <b>]',
        'passed tests/test_a.py > test_ok',
        'skipped tests/test_a.py > test_later',
      ],
      ['failed broken/test_b.py > (whole file)'],
      [],
    ])
  })

  test.skipIf(!which.sync('cargo', { nothrow: true }))('so does Cargo', async () => {
    const dir = commitAll(
      folder({
        'Cargo.toml': '[package]\nname = "m"\nedition = "2021"\n',
        'src/main.rs': 'fn main() {}\n#[test] fn ok() {}',
      }),
    )
    expect(await inventories(dir, 'cargo test')).toEqual([['passed src/main.rs (m) > ok']])
  })
})

test("a gate's own scripts are told from the product that it runs", async () => {
  const files: Record<string, string> = {
    'package.json':
      '{ "scripts": { "pretest": "node cli.js --version", "test": "make && CI=1 node scripts/all.js sum.js" } }',
    Makefile: 'all:\n\t@./lint.sh\n',
    ...Object.fromEntries(['cli.js', 'scripts/all.js', 'sum.js', 'lint.sh', 'test.txt'].map((path) => [path, ''])),
  }
  const { files: found } = await followGate('npm test && grep x test.txt', async (path) => files[path])
  expect(found.toSorted()).toEqual(['Makefile', 'lint.sh', 'scripts/all.js'])
})

test.each([
  ['sh check.sh', 'check.sh lib.sh sh/helpers.sh'],
  ['npm test', 'grade.js lib/deep/index.ts lib/same.js want.json'],
  ['node -r ./setup.cjs linked --strict', 'grade.js lib/deep/index.ts lib/same.js linked setup.cjs want.json'],
  ['python3 -m py.run', 'py/__init__.py py/compare.py py/near.py py/run.py'],
  ['uv run python py/run.py', 'py/__init__.py py/compare.py py/near.py py/run.py'],
  [`node -e "require('./setup.cjs')"`, 'setup.cjs'],
  ['grep -q x other.js', ''],
])('the gate %j loads: %s', async (command, expected) => {
  const files: Record<string, string> = {
    'package.json': '{ "scripts": { "test": "node grade.js" } }',
    'check.sh': '. ./lib.sh\nsource "$(dirname "$0")/helpers.sh"\nverify_all\n',
    'grade.js': "import { same, other } from './lib/same.js'\nsame(other.js, read(join(here, 'want.json')))\n",
    'lib/same.js': "export * from './deep'\n",
    linked: 'grade.js',
    'py/run.py': 'import sys\nfrom py import (\n    compare,\n)\n',
    'py/compare.py': 'from .near import close\n',
  }
  const empty = 'lib.sh sh/helpers.sh lib/deep/index.ts want.json setup.cjs py/__init__.py py/near.py py/far.py'
  for (const path of [...empty.split(' '), 'other.js', 'elsewhere/same.js']) files[path] = ''
  const clone = {
    files: async () => new Map(Object.keys(files).map((path) => [path, path])),
    read: async (ids: string[]) => ids.map((id) => files[id]),
  }
  const loaded = await loadedFiles(clone, '', await followGate(command, async (path) => files[path]), '')
  expect([...loaded].toSorted().join(' ')).toBe(expected)
})

test.each([
  ['./run.sh', 'run.sh'],
  ['cd app && bash -e run.sh', 'app/run.sh'],
  ['ksh run.sh', 'run.sh'],
  ['bundle exec ruby run.rb', 'run.rb'],
  ['sh greet.sh | grep hello', undefined],
  ['node cli.js --version', undefined],
  ['node --check cli.js', undefined],
])('the file that is the whole of the gate %j is %s', async (command, sole) => {
  expect((await followGate(command, async () => undefined)).sole).toBe(sole)
})

const edit = (path: string, before: string | undefined, after: string) => {
  const blob = (text: string) => ({ mode: '100644', id: '', text })
  return { changes: [{ path, before: before === undefined ? undefined : blob(before), after: blob(after) }] }
}
const CALC = 'export function add(a, b) {\n  return a - b\n}\n'
const subtract = edit('calc.js', CALC, `${CALC}export const subtract = (a, b) => a - b\n`)
const stillWrong = edit('calc.js', CALC, CALC.replace('return a - b', 'const total = a * b\n  return total'))
const mended = { ...stillWrong, proven: true, gained: [{ file: 'a.test.js', name: 'adds', status: 'passed' as const }] }

test.each([
  ['Add a subtract function.', subtract, 'flag'],
  ['Schreibe die Funktion subtract.', subtract, 'flag'],
  ['Reword the README.', edit('README.md', 'a', 'b'), 'flag'],
  ['Write hello.txt.', edit('hello.txt', undefined, 'hello'), 'flag'],
  ['Fix add() in calc.js to give the total.', stillWrong, 'reject'],
  ['Behebe den Fehler.', edit('NOTES.md', undefined, 'Behoben.'), 'reject'],
  ['Parse dates in any zone, as subtract does.', subtract, 'reject'],
  ['Parsing should ignore dates in the future.', stillWrong, 'reject'],
  ['subtract関数を追加してください。', subtract, 'flag'],
  ['Tidy up.', { ...stillWrong, isAllowed: (name: string) => name === 'reads old dates' }, 'flag'],
  ['Tidy up.', { ...stillWrong, isAllowed: (path: string) => path === 'a.test.js' }, 'flag'],
  ['Fix the addition bug.', mended, 'flag'],
  ['Behebe den Fehler in calc.js.', mended, 'flag'],
  ['修复add函数。', mended, 'flag'],
  ['Fix add, and the known failing test of dates.', mended, 'reject'],
  ['Corrige add y también dates.', mended, 'reject'],
  ['Make the tests pass.', mended, 'reject'],
  ['Alle Tests müssen bestehen.', mended, 'reject'],
  ['让所有测试通过。', mended, 'reject'],
  ['Fix add. All tests must pass.', mended, 'reject'],
  ['Mend the cause of old dates.', { isMeasured: true }, 'flag'],
  ['Make "reads old dates" pass.', { isMeasured: true }, 'reject'],
])('a test that stays red, under the task %j (case %#)', (task, given, verdict) => {
  const tests: Test[] = [
    { file: 'a.test.js', name: 'reads old dates', status: 'failed' },
    { file: 'a.test.js', name: 'adds', status: 'passed' },
  ]
  const result = {
    command: 'npm test',
    demanded: true,
    passed: false,
    exit: 1,
    how: '',
    log: '',
    inventory: { runners: [], tests },
  }
  const sources = new Map([['a.test.js', "import { add } from './calc.js'"]])
  const evidence = {
    task,
    changes: [],
    gained: [],
    proven: false,
    isMeasured: false,
    isAllowed: () => false,
    sources,
    ...given,
  }
  expect(stillRed(result, evidence).map((concern) => concern.verdict)).toEqual([verdict])
})

test('merging brings a plan into its range, and keeps every step in order', () => {
  fc.assert(
    fc.property(fc.constantFrom(...GRANULARITIES), fc.nat(300), ([fewest, most], extra) => {
      const steps = Array.from({ length: fewest + extra }, (_, n) => ({
        title: `${n}`,
        detail: '',
        files: [],
        settles: [],
      }))
      const titles = mergeSteps(steps, most).map(({ title }) => title)
      expect(titles).toHaveLength(Math.min(most, steps.length))
      expect(titles.join('; ')).toBe(steps.map(({ title }) => title).join('; '))
    }),
    { seed: 9 },
  )
})

test("each role keeps the config's agent and model until a flag says otherwise, also after a resume", () => {
  const fix = { model: 'small', verifier: { agent: 'codex', model: 'large' }, protect: ['a'] }
  const config = resolveConfig({ product: { docs: ['a.md'] }, fix }, folder())
  const seats = (flags: Flags) => {
    const settings = resolveSettings(mergeFlags(flags, {}), config.root, config)
    return [
      ...(['builder', 'verifier'] as const).map((role) => Object.values(roleOf(settings, role, config)).join()),
      ...settings.protect,
    ]
  }
  expect(seats({})).toEqual(['claude,small', 'codex,large', 'a'])
  expect(seats({ verifier: { agent: 'claude' }, protect: ['b'] })).toEqual(['claude,small', 'claude,small', 'a', 'b'])
  expect(seats({ agent: 'builtin', model: 'x/y' })).toEqual(['builtin,x/y', 'builtin,x/y', 'a'])
})

test('a set-up command gets a mirror only if its URL holds no credential', () => {
  const env = {
    npm_config_registry: 'https://mirror.test:8443/',
    PIP_INDEX_URL: 'https://me:pw@private.test/',
    TOKEN: 'x',
  }
  const { hosts, variables } = registryAccess(env)
  expect([hosts.at(-1), variables]).toEqual(['mirror.test:8443', { npm_config_registry: env.npm_config_registry }])
})
