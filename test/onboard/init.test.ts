import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { setUpProject } from '../../src/onboard/init/set-up.ts'
import { turns } from '../../src/scripted/index.ts'
import { loadConfig } from '../../src/vitest/load-config.ts'
import { folder } from '../support/folder.ts'
import { hasSandbox } from '../support/machine.ts'
import { project, SKILL } from '../support/project.ts'
import { bareProject } from './support.ts'

const setUp = (dir: string) => setUpProject(dir, { agent: 'claude', scenario: true })

test('a lone skill needs no edit from init to its first run, and a second init changes nothing', async () => {
  const made = bareProject({ 'SKILL.md': SKILL, 'package.json': '{}', '.gitignore': 'dist', 'quality-loop-1.tgz': '' })
  await made.serve(turns({ skill: 'greeter' }))
  expect(await made.cli(['init', '--skill'])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('Wrote scenarios/01_first.md'),
  })
  expect(made.read('.gitignore')).toBe('dist\n.quality-loop/\nnode_modules/\n')
  const checked = await made.cli(['check'])
  expect(checked.all).toContain('A run would start 1 room. No earlier run tells what that costs.')
  expect(checked.exitCode).toBe(0)

  expect((await made.vitest()).exitCode).toBe(0)
  expect(made.findings()).toMatchObject({ rooms: [{ status: 'measured' }], coverage: { files: { of: 1 } } })
  expect((await made.cli(['check'])).stdout).toMatch(/1 room, for about \$\d.* going by earlier runs/)

  const own = { 'scenarios/01_first.md': 'mine', '.claude/skills/quality-loop/SKILL.md': 'mine' }
  const before = made.read('vitest.config.mjs')
  made.write(own)
  const again = JSON.parse((await made.cli(['init', '--skill', '--json'])).stdout)
  expect(again.done).toEqual([expect.stringMatching(/^Kept vitest/), expect.stringMatching(/^Kept .claude/)])
  expect([...Object.keys(own), 'vitest.config.mjs'].map(made.read)).toEqual(['mine', 'mine', before])
  expect((await made.cli(['init'])).stdout).not.toContain('init --skill')
})

const UNIT = "import { answer } from 'answer'\ntest('unit', () => expect(answer).toBe(42))\n"
const ALIAS = "resolve: { alias: { answer: '/answer.js' } }"
const DEFINE = "import { defineConfig } from 'vitest/config'\n"

test.for([
  [
    'vitest.config.ts',
    `${DEFINE}// Mine.\nexport default defineConfig({\n  ${ALIAS},\n  test: { globals: true },\n})\n`,
    UNIT,
  ],
  [
    'vite.config.mjs',
    `export default { ${ALIAS}, test: { projects: [{ extends: true, test: { globals: true } }] } }`,
    UNIT,
  ],
  ['vite.config.js', `export default { ${ALIAS} }`, `import { test, expect } from 'vitest'\n${UNIT}`],
  ['no.config', '', "import { test } from 'vitest'\ntest('unit', () => {})"],
])('unit tests still run beside %s', async ([file, text, unit]) => {
  const made = bareProject({
    [file]: text,
    'skill/SKILL.md': SKILL,
    'package.json': '{}',
    'answer.js': 'export const answer = 42',
    'a.test.js': unit,
    '.mcp.json': '{ "far": { "url": "https://example.com" } }',
  })
  await setUp(made.dir)
  const ran = await made.spawn([...made.vitestCommand, 'run'], { NO_COLOR: '1' })
  expect(ran.all).toMatch(/Tests +1 passed \(1\)/)
  expect(existsSync(join(made.dir, '.quality-loop'))).toBe(false)
  const config = await loadConfig(made.dir)
  expect(config.product.skills).toEqual([join(made.dir, 'skill')])
  expect(made.read(config.file.slice(made.dir.length))).toContain('// far: {')
  if (file === 'vitest.config.ts') expect(made.read(file)).toContain('// Mine.')
  if (file === 'vite.config.js') expect(made.read(file)).toBe(text)
})

test.for([
  'export default defineConfig(() => ({ test: {} }))',
  'export default mergeConfig(base, { test: {} })',
  'export default { ...base }',
  'export default { test: { projects } }',
  "export default { test: { globalSetup: 'once.js' } }",
  'module.exports = { test: {} }',
  'export default {',
])('prints the lines, and leaves alone: %s', async (text) => {
  const made = bareProject({ 'SKILL.md': SKILL, 'vitest.config.js': text })
  const { todo } = await setUp(made.dir)
  expect(todo[0]).toMatch(/Add these lines to vitest.config.js[^]*import \{ qualityLoop \}[^]*skills: \['\.'\]/)
  expect(made.read('vitest.config.js')).toBe(text)
})

test('a Python product is told what to install, and keeps a scenarios folder of its own', async () => {
  const dir = folder({ 'pyproject.toml': '[project.scripts]\ntally = "tally:main"', 'scenarios/load.py': '' })
  const { done, todo } = await setUp(dir)
  expect(done).toEqual(expect.arrayContaining(['Wrote package.json', 'Wrote quality-scenarios/01_first.md']))
  expect(todo.join('\n')).toMatch(/npm install -D vitest@4 "\/.*"\n.*tool\.setuptools.*\n.*python3 -m venv \.venv/)
})

test.for<[Record<string, string>, string]>([
  [
    { 'tally/cli.py': '', 'tests/__init__.py': '' },
    '[tool.setuptools.packages.find]\ninclude = [ "tally", "tally.*" ]\n',
  ],
  [{ 'tally.py': '' }, '[tool.setuptools]\npy-modules = [ "tally" ]\n'],
  [{ 'src/tally/cli.py': '' }, ''],
  [{ 'tally.py': '', 'setup.py': 'setup(py_modules=["tally"])' }, ''],
])('setuptools is told the packages of %o, if it would have to guess', async ([files, added]) => {
  const pyproject = '[project]\nname = "my-tally"\nscripts = { tally = "tally:main" }\n'
  const dir = folder({ ...files, 'pyproject.toml': pyproject })
  await setUp(dir)
  expect(readFileSync(join(dir, 'pyproject.toml'), 'utf8').replace(/\n#.*\n/, '')).toBe(pyproject + added)
})

const draft = (title: string, prompt: string) => ({
  title,
  prompt,
  must: ['The greeting names Dana in full.'],
  mustNot: [],
})

test.skipIf(!hasSandbox)(
  '--suggest warns of the cost, shows the agent the product, and sends a leak back once',
  async () => {
    const made = bareProject({
      'package.json': '{ "bin": { "greet": "g.js" } }',
      'g.js': 'console.log("usage: greet NAME")',
    })
    const leak = 'Greet her. The greeting names Dana in full.'
    const answers = [
      [draft('One', leak)],
      [draft('One', 'Greet Dana.\n\n## Details\n\nBe formal.'), draft('Two', leak)],
    ]
    const model = await made.serve(({ text }) => ({
      report: { scenarios: answers[Number(text.includes('repeats the criterion'))] },
    }))
    const { stdout, exitCode } = await made.cli(['init', '--suggest'])
    expect(stdout).toMatch(/spends money.*\$1\.00[^]*Wrote scenarios\/one.md\nSet aside scenarios\/_two.md/)
    expect(exitCode).toBe(0)
    expect(model.requests[0].text).toContain('usage: greet NAME')
    expect((await made.cli(['check'])).stdout).toContain('1 scenario loads')
  },
)

test('--suggest stops at its budget', async () => {
  const made = project({})
  const model = await made.serve(() => ({
    calls: [{ read: 'skill/SKILL.md' }],
    usage: { input: 100_000, output: 1000 },
  }))
  const { stderr, exitCode } = await made.cli(['init', '--suggest', '--budget', '0.01'])
  expect(stderr).toMatch(/No scenario was drafted.*Raise --budget/)
  expect(exitCode).toBe(1)
  expect(model.requests.length).toBeLessThan(4)
})
