import { execFileSync } from 'node:child_process'
import { readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { globSync } from 'tinyglobby'
import { expect, onTestFinished, test, vi } from 'vitest'
import { resolveConfig } from '../../src/config/resolve.ts'
import { confineHooks } from '../../src/surface/hooks.ts'
import { instructionsFor, NOTHING_INSTALLED } from '../../src/room/install.ts'
import { secretsOf } from '../../src/room/secrets.ts'
import { leftOutNote } from '../../src/run/left-out.ts'
import { serversOf } from '../../src/surface/servers.ts'
import { readSurface, saveSurface, wantsShell } from '../../src/surface/surface.ts'
import { commitAll, git } from '../fix/support.ts'
import { folder, writeFiles } from '../support/folder.ts'
import { scenario } from '../support/project.ts'
import { skill } from './support.ts'

const read = (root: string, product: object, more = {}) => readSurface(resolveConfig({ product, ...more }, root))

test('a skill that is the whole project leaves the key and our settings behind', async () => {
  const cut = [
    'evals/evals.json',
    'scenarios/a.md',
    '.quality-loop/x',
    '.git/HEAD',
    'node_modules/a/b',
    '.env',
    'notes/n.md',
    'fixtures/f',
    'start/a',
    'data/other.csv',
    '.npmrc',
    'vitest.config.ts',
    'py/pyvenv.cfg',
  ]
  const root = folder({
    'SKILL.md': skill('greet'),
    'rules/a.md': 'A',
    ...Object.fromEntries(cut.map((path) => [path, 'KEY'])),
    'scenarios/b.md': scenario('Work.', 'files = { "in.csv" = "data/other.csv" }'),
  })
  symlinkSync('../scenarios/a.md', join(root, 'rules/key.md'))
  symlinkSync('../.env', join(root, 'rules/env.md'))
  symlinkSync('..', join(root, 'rules/loop'))
  symlinkSync('a.md', join(root, 'rules/b.md'))
  const surface = await read(root, { skills: ['.'], exclude: ['**/notes/**'] }, { files: { '.': 'start' } })
  expect(surface.files.map(({ source }) => source)).toEqual(['SKILL.md', 'rules/a.md', 'rules/b.md'])
  expect(surface.skills).toMatchObject([
    { name: 'greet', description: 'Use for greet.', source: '.', place: 'skills/greet' },
  ])
})

test('a whole project goes without what git ignores and its evidence scripts, but keeps its build', async () => {
  const root = folder({
    'SKILL.md': `${skill('greet')}Run lint.js.`,
    '.gitignore': 'dist/\ntoken.json\nanswers/\n',
    'package.json': '{ "scripts": { "qa": "node qa/key.js" } }',
    ...Object.fromEntries(['dist/a.js', 'lint.js', 'lib/a.js'].map((path) => [path, ''])),
    ...Object.fromEntries(['token.json', 'lib/token.json', 'answers/a', 'qa/key.js'].map((path) => [path, 'KEY'])),
  })
  const evidence = { key: { command: ['node', 'qa/key.js'] }, lint: { command: ['node', 'lint.js'] } }
  const { files } = await read(root, { skills: ['.'] }, { evidence })
  expect(files.map(({ source }) => source).join(' ')).toBe(
    '.gitignore SKILL.md dist/a.js lib/a.js lint.js package.json',
  )
})

const filled = (text: string, paths: string) => Object.fromEntries(paths.split(' ').map((path) => [path, text]))
const sourcesOf = ({ files }: { files: { source: string }[] }) => files.map(({ source }) => source).join(' ')

test('a subfolder goes without what git ignores, unless it is built, committed or included', async () => {
  const repository = folder({
    '.gitignore': 'dist/\n*.local.*\n*.csv\nnotes/\ngen/\n',
    'p/kit/skills/a/SKILL.md': skill('a'),
    'p/kit/.gitignore': 'token.json',
    ...filled('', 'p/kit/dist/a.js p/kit/skills/a/dist/b.js p/kit/rates.csv p/kit/gen/api.md'),
    ...filled('KEY', 'p/kit/token.json p/kit/notes/dist/a p/kit/skills/a/x.local.md p/kit/gen/log'),
  })
  execFileSync('sh', ['-c', 'git init -q && git add -f p/kit/rates.csv'], { cwd: repository })
  const surface = await read(join(repository, 'p'), { plugin: 'kit', include: ['kit/gen/*.md'] })
  expect(sourcesOf(surface)).toBe(
    'kit/.gitignore kit/dist/a.js kit/gen/api.md kit/rates.csv kit/skills/a/SKILL.md kit/skills/a/dist/b.js',
  )
  expect(leftOutNote(surface)).toEqual([
    'Left out of the surface: kit/gen/log (git ignores it), kit/notes (git ignores it), ' +
      'kit/skills/a/x.local.md (git ignores it), kit/token.json (git ignores it). ' +
      'List what users do get in product.include, and the rest in product.exclude.',
  ])
})

test.for(['repository', 'worktree'])("the user's own ignore rules hold in a %s", async (kind) => {
  const home = folder({ '.gitconfig': '[core]\n\texcludesFile = ~/mine # all projects\n', mine: '*.swp\nkept.md\n' })
  vi.stubEnv('HOME', home)
  onTestFinished(() => void vi.unstubAllEnvs())
  const main = folder({ 's/SKILL.md': skill('s'), 's/sent.note': '', 's/.gitignore': '!open.note' })
  const root = kind === 'worktree' ? join(folder(), 'tree') : main
  commitAll(main)
  if (root !== main) git(main, 'worktree', 'add', root)
  writeFiles(main, { '.git/info/exclude': '*.note\n/s/drafts/\n!kept.md\n' })
  writeFiles(root, filled('', 's/my.note s/drafts/a.md s/a.swp s/open.note s/kept.md'))
  const surface = await read(root, { skills: ['s'] })
  expect(sourcesOf(surface)).toBe('s/.gitignore s/SKILL.md s/kept.md s/open.note s/sent.note')
})

test("a skill that the user keeps out of git still goes by the project's rules", async () => {
  const rules = { '.git/info/exclude': '/s', '.gitignore': 'token' }
  const root = folder({ ...rules, 's/SKILL.md': skill('s'), ...filled('', 's/a.md s/token') })
  expect(sourcesOf(await read(root, { skills: ['s'] }))).toBe('s/SKILL.md s/a.md')
})

test('an ignored path that a setting names is taken whole', async () => {
  const root = folder({ '.gitignore': 'out\nAPI.md', 'out/s/SKILL.md': skill('s'), ...filled('', 'out/s/a.md API.md') })
  const surface = await read(root, { skills: ['out/s'], docs: ['API.md'] })
  expect([sourcesOf(surface), leftOutNote(surface)]).toEqual(['API.md out/s/SKILL.md out/s/a.md', []])
})

test("a project's rules hold inside a repository that ignores everything", async () => {
  const home = folder({
    '.git/HEAD': '',
    '.gitignore': '*',
    'p/.gitignore': 'token',
    'p/s/SKILL.md': skill('s'),
    'p/s/a.md': '',
    'p/s/token': 'KEY',
  })
  expect(sourcesOf(await read(join(home, 'p'), { skills: ['s'] }))).toBe('s/SKILL.md s/a.md')
})

test('what evidence scripts import is left out, unless the product uses it too', async () => {
  const root = folder({
    's/SKILL.md': `${skill('s')}Run run.py.`,
    's/run.py': 'import os, util',
    's/util.py': 'from deep import thing',
    's/deep.py': '',
    's/qa/check.py': 'import util\nfrom qa import (\n  wanted as w,\n)',
    's/qa/check.sh': '. "$(dirname "$0")/totals.sh"',
    'judge.mjs': "import { a } from './s/qa/rules.js'",
    's/qa/rules.ts': "require('./answers')",
    ...filled('KEY', 's/qa/wanted.py s/qa/totals.sh s/qa/answers.json'),
  })
  const evidence = {
    a: { command: ['python3', 's/qa/check.py', 's/SKILL.md'] },
    b: { command: ['sh', 's/qa/check.sh'] },
    c: { command: ['node', 'judge.mjs'] },
  }
  const surface = await read(root, { skills: ['s'] }, { evidence })
  expect(sourcesOf(surface)).toBe('s/SKILL.md s/deep.py s/run.py s/util.py')
  expect(leftOutNote(surface)[0]).toContain('s/qa/answers.json (only an evidence command uses it)')
})

test.for([
  ['no criteria', '+++\nfiles = { "a.csv" = "data/a.csv" }\n+++\n## Prompt\nWork.'],
  ['bad TOML', scenario('Work.', 'title = oops\n[swap]\n"~/a" = \'data/a.csv\'\n[[checks]]\nfile = "open.md"')],
  ['an open quote', scenario('Work.', 'files = {\n"a" = "data/a.csv\n}\ntitle = "open.md"')],
  ['a misspelt key', scenario('Work.', 'fiels.a = "data/a.csv"\nsetup = ["cat", "open.md"]')],
  ['YAML', '---\nfiles:\n  a.csv: data/a.csv\ntitle: open.md\n---\n## Prompt\nfiles: open.md'],
  ['the project for a fixture', scenario('Work.', 'files = { "." = ".", a = "data" }')],
])('a scenario with %s does not load, and its fixtures are kept back all the same', async ([, text]) => {
  const root = folder({ 'SKILL.md': skill('s'), 'open.md': '', 'data/a.csv': 'KEY', 'scenarios/a.md': text! })
  const surface = await read(root, { skills: ['.'] })
  expect(sourcesOf(surface)).toBe('SKILL.md open.md')
  expect(surface.fixtures).toEqual([join(root, 'fixtures'), expect.stringContaining(join(root, 'data'))])
})

test('a CLAUDE.md brings what it imports, and nothing private or outside', async () => {
  const outer = folder({
    'out.md': 'KEY',
    'p/CLAUDE.md': 'See @docs/a.md. Ask @dana, not `a @code.md` @.env @../out.md @link.md',
    'p/docs/a.md': 'A @b.md @../CLAUDE.md',
    'p/docs/b.md': 'Use tabs.',
    'p/code.md': 'KEY',
    'p/.env': 'KEY',
  })
  const root = join(outer, 'p')
  symlinkSync('../out.md', join(root, 'link.md'))
  const sources = async (more = {}) =>
    (await read(root, { instructions: ['CLAUDE.md'], ...more })).files.map(({ source }) => source)
  expect(await sources()).toEqual(['CLAUDE.md', 'docs/a.md', 'docs/b.md'])
  expect(await sources({ exclude: ['docs/b.md'] })).toEqual(['CLAUDE.md', 'docs/a.md'])
  expect(instructionsFor(NOTHING_INSTALLED, root)).toMatch(/Use tabs\.$/)
  expect(instructionsFor(NOTHING_INSTALLED, root)).not.toContain('KEY')
})

test('a fixture inside a skill is its asset, unless it is withheld for an evidence command', async () => {
  const root = folder({ 's/SKILL.md': skill('greet'), 's/form.txt': 'Form', 's/tests/key.py': 'KEY' })
  const evidence = { tests: { command: ['pytest'], inRoom: true, files: { tests: 's/tests' } } }
  const { files } = await read(root, { skills: ['s'] }, { files: { 'form.txt': 's/form.txt' }, evidence })
  expect(files.map(({ source }) => source)).toEqual(['s/SKILL.md', 's/form.txt'])
})

test('a file outside the project stays inside the saved copy', async () => {
  const outer = folder({ 'MANUAL.md': 'Manual', 'project/.keep': '' })
  const copy = folder()
  await saveSurface(await read(join(outer, 'project'), { docs: ['../MANUAL.md'] }), copy)
  expect(globSync('**', { cwd: copy })).toEqual(['__/MANUAL.md'])
  expect(readFileSync(join(copy, '__/MANUAL.md'), 'utf8')).toBe('Manual')
})

test.each([
  ['no front matter', '# Greet', 's/SKILL.md would not load: it must start with a name and a description'],
  ['bad YAML', '---\nname: [a\ndescription: b\n---\n', 's/SKILL.md would not load: its front matter is not valid YAML'],
  ['no description', '---\nname: a\n---\n', 's/SKILL.md would not load: its front matter has no description.'],
  ['a path for a name', '---\nname: ../a\ndescription: b\n---\n', 'its name must be plain text'],
  [
    'an HTTP hook',
    skill('a', 'hooks: { Stop: [{ hooks: [{ type: http, url: x }] }] }\n'),
    's/SKILL.md has hooks that cannot run',
  ],
])('a skill with %s is refused', async (_, text, message) => {
  await expect(read(folder({ 's/SKILL.md': text }), { skills: ['s'] })).rejects.toThrow(message)
})

test('a plugin may be a single skill', async () => {
  const { skills } = await read(folder({ 'kit/SKILL.md': skill('top') }), { plugin: 'kit' })
  expect(skills).toMatchObject([{ name: 'top', source: 'kit' }])
})

test('a wrong path names its setting', async () => {
  const root = folder({ 'skills/a/SKILL.md': skill('a'), 'twin/SKILL.md': skill('a') })
  await expect(read(root, { docs: ['NONE.md'] })).rejects.toThrow(`product.docs: ${root}/NONE.md does not exist.`)
  await expect(read(root, { skills: ['skills'] })).rejects.toThrow("Name each skill's own folder, such as skills/a.")
  await expect(read(root, { skills: ['skills/a', 'twin'] })).rejects.toThrow('twin and skills/a are both named "a"')
})

test('front matter loads as people publish it', async () => {
  const text = '\uFEFF---\r\ndescription: Use when: asked\r\nargument-hint: [a] [b]\r\n---\r\nBody'
  expect((await read(folder({ 'own/SKILL.md': text }), { skills: ['own'] })).skills).toMatchObject([
    { name: 'own', description: 'Use when: asked' },
  ])
})

test('a shell comes with a CLI or scripts, and not with hooks alone', async () => {
  const root = folder({
    'a/SKILL.md': skill('a'),
    'b/SKILL.md': skill('b'),
    'b/scripts/x.py': '',
    'p/hooks/start.sh': '#!/bin/sh',
  })
  const wants = async (product: object, room = {}) =>
    wantsShell(resolveConfig({ product, room }, root), await read(root, product))
  expect([
    await wants({ skills: ['a'] }),
    await wants({ plugin: 'p' }),
    await wants({ skills: ['b'] }, { shell: false }),
  ]).toEqual([false, false, false])
  expect([
    await wants({ skills: ['b'] }),
    await wants({ cli: { x: ['x'] } }),
    await wants({ skills: ['a'] }, { shell: true }),
  ]).toEqual([true, true, true])
})

test('a plugin is read under its own name, with nothing left that would start on the host', async () => {
  const hook = { hooks: [{ type: 'command', command: 'node', args: ['${CLAUDE_PLUGIN_ROOT}/a b.js'] }] }
  const root = folder({
    '.claude-plugin/plugin.json': JSON.stringify({
      name: 'kit',
      skills: './more/',
      hooks: { Stop: [hook] },
      lspServers: { a: {} },
    }),
    'hooks/hooks.json': JSON.stringify({ hooks: { SessionStart: [hook] } }),
    '.mcp.json': JSON.stringify({
      mcpServers: { db: { command: '${CLAUDE_PLUGIN_ROOT}/db', env: { A: '${TOKEN}', B: '${NONE:-b}' } } },
    }),
    '.lsp.json': '{}',
    'skills/a/SKILL.md': skill('a'),
    'skills/a/example/SKILL.md': 'Only an example',
    'more/b/SKILL.md': skill('b'),
    'commands/git/sync.md': 'Sync',
  })
  const surface = await read(root, { plugin: '.' })
  expect(surface).toMatchObject({
    bundleName: 'kit',
    hasHooks: true,
    skills: [{ name: 'b' }, { name: 'a' }],
    plugin: { commandNames: ['git:sync'] },
  })
  expect([...surface.bundle.keys()].filter((path) => path.endsWith('.json')).toSorted()).toEqual([
    '.claude-plugin/plugin.json',
    'hooks/hooks.json',
  ])
  const json = (path: string) => JSON.parse(surface.bundle.get(path)!.content.toString())
  expect(json('.claude-plugin/plugin.json')).toEqual({ name: 'kit', skills: './more/' })
  expect(Object.keys(json('hooks/hooks.json').hooks)).toEqual(['SessionStart', 'Stop'])
  expect(JSON.stringify(json('hooks/hooks.json'))).not.toContain('args')

  const servers = (env: object) => serversOf(resolveConfig({ product: { plugin: '.', env } }, root), surface)
  expect(servers({ TOKEN: 't' })).toMatchObject([
    { name: 'plugin_kit_db', settings: { command: `${root}/db`, env: { A: 't', B: 'b' } } },
  ])
  expect(() => servers({})).toThrow('needs TOKEN. Set it in product.env')
})

test("a hook's arguments survive the change to shell form", async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(fc.string(), { minLength: 1 }), async (args) => {
      const hooks = [{ type: 'command', command: 'printf', args: ['%s\\0', '${CLAUDE_PLUGIN_ROOT}/x', ...args] }]
      const { Stop } = confineHooks({ Stop: [{ hooks }] }, 'hooks.json')
      const printed = execFileSync('/bin/bash', ['-c', Stop![0]!.hooks[0]!.command!], {
        env: { CLAUDE_PLUGIN_ROOT: '/a b' },
        stdio: ['ignore', 'pipe', 'pipe'],
      })
      expect(printed.toString().split('\0').slice(0, -1)).toEqual(['/a b/x', ...args])
    }),
    { seed: 1, numRuns: 60 },
  )
})

test("secrets are the product's variables and headers, also where two share a name", () => {
  const mcp = {
    a: { command: 'a', env: { TOKEN: 'second' } },
    b: { url: 'https://example.com/?api_key=fourth', headers: { Authorization: 'Bearer third' } },
  }
  const secrets = secretsOf(
    resolveConfig(
      { product: { mcp, env: { TOKEN: 'first', DB: 'pg://u:fifth@db' } }, room: { env: { MODE: 'plain' } } },
      folder(),
    ),
  )
  expect(Object.values(secrets)).toEqual([
    'first',
    'pg://u:fifth@db',
    'fifth',
    'second',
    'fourth',
    'Bearer third',
    'third',
  ])
})
