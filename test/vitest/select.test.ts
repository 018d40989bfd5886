import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { qualityLoop } from '../../src/index.ts'
import { byPrompt, turns } from '../../src/scripted/index.ts'
import { configText, project, scenario, SKILL } from '../support/project.ts'

const files = {
  'scenarios/one.md': scenario('Task one.', 'title = "The first"\ntags = ["smoke"]'),
  'scenarios/with space/two.md': scenario('Task two.'),
  'scenarios/README.md': '# Not a scenario',
  'scenarios/_always.md': '- Stay polite.',
}
const unit = { 'unit.test.js': "import { test } from 'vitest'\ntest('adds', () => {})" }
const measured = (made) =>
  JSON.parse(made.read(`.quality-loop/runs/${made.findings().run}/findings.json`)).rooms.map((room) => room.scenario)

test('a run reports findings, with no pass or fail, and exits 0', async () => {
  const made = project(files)
  const model = await made.serve(turns())
  const { all, exitCode } = await made.vitest(['--retry=2', '--pool=forks'], { NO_COLOR: '1' })
  expect(exitCode).toBe(0)
  expect(all).toMatch(/scripted model[^]*never opened[^]*\.quality-loop\/FINDINGS\.md/)
  expect(all).not.toMatch(/\b(pass|fail)(ed)?\b/i)
  expect(all).not.toContain('\u001B')
  expect([measured(made), model.requests.length]).toEqual([['one', 'two'], 4])
})

test.each([
  [['two']],
  [['--exclude', '**/two.md']],
  [['-t', 'The first']],
  [['--tags-filter', 'smoke']],
  [['scenarios/one.md:6']],
])('%j selects one room', async (args) => {
  const made = project(files, { operator: false })
  const model = await made.serve(turns())
  expect((await made.vitest(args)).exitCode).toBe(0)
  expect([measured(made), model.requests.length]).toEqual([[args[0] === 'two' ? 'two' : 'one'], 1])
})

test('listing, a bare run beside unit tests, a wildcard and a filter that matches nothing all spend nothing', async () => {
  const config = configText({ product: { skills: ['skill'] } }, "{ test: { name: 'unit' } }")
  const made = project({ ...files, ...unit, 'vitest.config.mjs': config })
  const model = await made.serve(turns())
  const vitest = (...args) => made.spawn([...made.vitestCommand, ...args], { NO_COLOR: '1' })

  const listed = await vitest('list', '--project', 'quality-loop')
  expect(listed.stdout.trim().split('\n').toSorted()).toEqual([
    '[quality-loop] scenarios/one.md > one: The first',
    '[quality-loop] scenarios/with space/two.md > two',
  ])
  expect(await vitest('run')).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('1 passed') })
  expect((await vitest('run', '--project', 'quality*')).all).toContain('npx vitest --project quality-loop')
  expect(await made.vitest(['-t', 'absent'])).toMatchObject({
    exitCode: 1,
    all: expect.stringContaining('No scenario matches'),
  })
  expect(await made.vitest(['absent'])).toMatchObject({
    exitCode: 1,
    all: expect.stringContaining('No test files found'),
  })
  expect(model.requests).toEqual([])
  expect(existsSync(join(made.dir, '.quality-loop'))).toBe(false)
})

test.each(['--typecheck.only', '--typecheck.only=true'])('%s spends nothing', async (flag) => {
  const made = project(files, { operator: false })
  const model = await made.serve(turns())
  const { all } = await made.vitest([flag])
  expect(model.requests).toEqual([])
  expect(all).toContain('--typecheck.only runs no scenario')
})

const withRoot = (settings: string, others = '') =>
  configText({ product: { skills: ['skill'] }, operator: false }, others).replace('test: {', `test: { ${settings},`)

test('unit tests that only check types do not keep scenarios from running', async () => {
  const made = project({ ...files, 'vitest.config.mjs': withRoot('typecheck: { enabled: true, only: true }') })
  await made.serve(turns())
  await made.vitest()
  expect(measured(made)).toEqual(['one', 'two'])
})

test("the root config's rules for unit tests change neither the exit status nor a reporter's output", async () => {
  const coverage = "{ enabled: true, provider: 'custom', customProviderModule: './cover.js' }"
  const settings = `coverage: ${coverage}, passWithNoTests: true, outputFile: { junit: 'junit.xml' }`
  const made = project({ ...files, 'cover.js': 'throw new Error("covered")', 'vitest.config.mjs': withRoot(settings) })
  await made.serve(turns())
  const ran = await made.vitest(['one', '--reporter=json'])
  expect(ran.exitCode, ran.all).toBe(0)
  expect([ran.stdout.includes('FINDINGS.md'), ran.stderr.includes('FINDINGS.md')]).toEqual([false, true])
  expect((await made.vitest(['absent'])).exitCode).toBe(1)
  expect((await made.vitest(['absent', '--passWithNoTests'])).exitCode).toBe(0)
})

test('with `bail`, a unit test that fails first saves the price of the rooms', async () => {
  const config = withRoot('globals: true', "{ test: { name: 'unit', bail: 1, sequence: { groupOrder: 1 } } }")
  const failing = unit['unit.test.js'].replace('{})', '{ throw new Error("red") })')
  const made = project({ ...files, 'unit.test.js': failing, 'vitest.config.mjs': config })
  const model = await made.serve(turns())
  const { all, exitCode } = await made.vitest(['--project', 'unit'])
  expect([exitCode, model.requests.length]).toEqual([1, 0])
  expect(all).toContain('The run stopped before any scenario started.')
})

test('a config in a subfolder means the same project to Vitest and to the command', async () => {
  const made = project({ ...files, 'config/vitest.config.mjs': withRoot('globals: true') })
  await made.serve(turns())
  const named = ['--config', 'config/vitest.config.mjs']
  await made.vitest(['one', ...named])
  const { stdout, all } = await made.cli(['findings', '--json', ...named])
  expect(stdout, all).toContain(made.findings().run)
})

test("a bad scenario is named with its line and stops no other, and Vitest's reporters work beside ours", async () => {
  const made = project(
    {
      ...files,
      'scenarios/leak.md': scenario(
        'Make sure the job gets done well today.',
        '',
        'Make sure the job gets done well today.',
      ),
    },
    { operator: false },
  )
  const model = await made.serve(turns())
  const { stdout, stderr, exitCode } = await made.vitest(['--reporter=tap-flat'])
  expect([exitCode, measured(made), model.requests.length]).toEqual([1, ['one', 'two'], 2])
  expect(stderr).toContain('scenarios/leak.md:7:')
  expect(stdout).toMatch(/^TAP version/)
  expect(stdout.match(/^(not )?ok/gm)!.toSorted()).toEqual(['not ok', 'ok', 'ok'])
})

test('`related` and `--changed` choose the rooms that a file can affect', async () => {
  const other = SKILL.replace('greeter', 'other')
  const made = project(
    { ...files, 'a/SKILL.md': SKILL, 'b/SKILL.md': other, '.gitignore': 'node_modules' },
    { product: { skills: ['a', 'b'] }, operator: false },
  )
  await made.serve(byPrompt({ one: turns({ skill: 'greeter' }), two: turns({ skill: 'other' }) }))
  await made.spawn([
    'sh',
    '-c',
    'git init -q && git add . && git -c user.name=t -c user.email=t@example.com commit -qm base',
  ])
  await made.vitest()
  await made.spawn([...made.vitestCommand, 'related', 'b/SKILL.md', '--run', '--project', 'quality-loop'])
  expect(measured(made)).toEqual(['two'])
  made.write({ 'a/SKILL.md': `${SKILL}More.\n` })
  await made.vitest(['--changed'])
  expect(measured(made)).toEqual(['one'])
  made.write({ 'a/SKILL.md': SKILL.replace('Greets', 'Salutes') })
  await made.vitest(['--changed'])
  expect(measured(made)).toEqual(['one', 'two'])
})

test.each([
  [{ product: { skills: ['a'] }, budgte: 1 }, 'unknown key "budgte". Did you mean "budget"?'],
  [{ product: { skill: ['a'] } }, 'product: unknown key "skill". Did you mean "skills"?'],
  [{ product: { mcp: { a: { command: 'node', arg: [] } } } }, 'product.mcp.a: unknown key "arg". Did you mean "args"?'],
  [{ product: { skills: ['a'] }, operator: { modle: 'opus' } }, 'operator: unknown key "modle". Did you mean "model"?'],
  [{ product: { cli: { a: 'node a.js' } } }, 'product.cli.a: expected a program and its arguments as a list'],
  [{ product: { skills: ['a'] }, budget: Infinity }, 'budget: expected a finite number'],
  [{ product: { skills: ['a'] }, room: { timeout: 900 } }, 'room.timeout: is in milliseconds'],
  [{ product: {} }, 'nothing to measure'],
])('bad options are refused: %j', (options: any, message) => {
  expect(() => qualityLoop(options)).toThrow(message)
})
