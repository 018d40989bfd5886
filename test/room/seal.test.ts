import { execFileSync } from 'node:child_process'
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { createServer } from 'node:net'
import { dirname, join } from 'node:path'
import { text } from 'node:stream/consumers'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { checkProduct } from '../../src/room/preflight.ts'
import { chooseSandbox } from '../../src/sandbox/choose.ts'
import { serve } from '../sandbox/support.ts'
import { folder } from '../support/folder.ts'
import { hasSandbox } from '../support/machine.ts'
import { siteFor, skill, step } from './support.ts'

function stubEnv(name: string, value: string | undefined) {
  vi.stubEnv(name, value)
  onTestFinished(() => void vi.unstubAllEnvs())
}

const SHOW = `const fs = require('fs')
for (const word of process.argv.slice(2)) {
  try { console.log(word.startsWith('$') ? String(process.env[word.slice(1)]) : fs.readFileSync(word, 'utf8')) }
  catch (error) { console.log(error.code) }
}`

describe.skipIf(!hasSandbox)('the two sides', () => {
  test('the agent runs the product and cannot read it, and the product sees neither the key nor credentials', async () => {
    stubEnv('ANTHROPIC_API_KEY', 'agent-key')
    const hidden = [
      'scenarios/a.md',
      'fixtures/f.txt',
      '.git/HEAD',
      '.env.local',
      'deep/.env',
      '.quality-loop/FINDINGS.md',
      'skill/evals/evals.json',
      'vitest.config.ts',
    ]
    const root = folder({
      'cli.cjs': SHOW,
      'data.txt': 'product data',
      'skill/SKILL.md': `${skill('show')}Set SHOW_STYLE, never NODE_OPTIONS.`,
      ...Object.fromEntries(hidden.map((path) => [path, 'SECRET'])),
    })
    const product = { skills: ['skill'], cli: { show: ['node', 'cli.cjs'] }, env: { TOKEN: 'token-{{room}}' } }
    const { sh, folders, given } = await (await siteFor(root, { product })).room()

    expect(await sh(`show ${root}/data.txt '$TOKEN' '$ANTHROPIC_API_KEY'`)).toBe(
      `product data\ntoken-${folders.id}\nundefined\n`,
    )
    expect(await sh(`show ${hidden.map((path) => join(root, path)).join(' ')}`)).not.toContain('SECRET')
    expect(await sh(`cat ${root}/cli.cjs`)).toContain('No such file')
    expect(await sh('env')).not.toMatch(/TOKEN|agent-key/)
    expect(await sh(`echo one > a; echo two > ~/b; echo three > /tmp/c; show a ~/b /tmp/c`)).toBe(
      'one\n\ntwo\n\nthree\n\n',
    )
    expect(await sh(`SHOW_STYLE=loud NODE_OPTIONS=--bad show '$SHOW_STYLE'`)).toBe('loud\n')
    expect(await sh(`cd ${given.skills[0]!.path}; ls; touch SKILL.md`)).toMatch(/^SKILL.md\n.*Read-only/)
    expect(await sh('git status; git init -q && git commit -qm first --allow-empty && git log --format=%an')).toMatch(
      /not a git repo.*\nUser\n$/s,
    )
  })

  test.for(['show', 'cat'])('what the user saves or creates while a room runs stays hidden from %s', async (read) => {
    const replaced = ['.env', 'packages/a/.env', 'vitest.config.ts', 'data/answer.csv']
    const root = folder({
      ...Object.fromEntries([...replaced, 'qa/scenarios/a.md'].map((path) => [path, 'SECRET'])),
      'cli.cjs': SHOW,
      'data/open.csv': 'open',
      'src/a.txt': 'old',
    })
    symlinkSync('data/open.csv', join(root, 'link'))
    const { room } = await siteFor(root, {
      product: { cli: { show: ['node', 'cli.cjs'] } },
      scenarios: 'qa/scenarios',
      files: { 'in.csv': 'data/answer.csv' },
      room: { paths: read === 'cat' ? ['.'] : [] },
    })
    const save = (path: string, text = 'SECRET') => {
      mkdirSync(dirname(join(root, path)), { recursive: true })
      writeFileSync(join(root, `${path}.new`), text)
      renameSync(join(root, `${path}.new`), join(root, path))
    }
    const first = await room()
    expect(await first.sh(`${read} ${root}/link`)).toMatch(/^open/)

    const created = ['.env.local', '.npmrc', 'packages/a/.env.test', 'fixtures/new.txt', 'qa/scenarios/a.md']
    rmSync(join(root, 'qa'), { recursive: true })
    for (const path of [...replaced, ...created]) save(path)
    save('src/a.txt', 'new')
    const paths = ['src/a.txt', ...replaced, ...created].map((path) => join(root, path)).join(' ')
    for (const { sh } of [first, await room()]) {
      const seen = await sh(`${read} ${paths}`)
      expect(seen).toMatch(/^new/)
      expect(seen).not.toContain('SECRET')
    }
  })

  test('a private file that a setting names is read, and a folder too large to list is still covered', async () => {
    const many = Array.from({ length: 3500 }, (_, index) => [`data/${index}`, 'row'])
    const root = folder({ 'cli.cjs': SHOW, '.env.test': 'given', 'data/.env': 'SECRET', ...Object.fromEntries(many) })
    const product = { cli: { show: ['node', 'cli.cjs'] }, paths: ['.env.test'] }
    const { sh } = await (await siteFor(root, { product })).room()
    expect(await sh(`show ${root}/{.env.test,data/3499,data/.env}`)).toBe('given\nrow\n\n')
  })

  test('a socket in the checkout answers the product, unless its folder is protected', async () => {
    const dial =
      "require('net').connect(process.argv[2]).on('error', (error) => console.log(error.code)).pipe(process.stdout)"
    const root = folder({ 'cli.cjs': dial, 'db/.keep': '' })
    for (const path of ['daemon.sock', 'db/db.sock']) {
      const server = createServer((socket) => socket.end('answered\n')).listen(join(root, path))
      onTestFinished(() => void server.close())
    }
    const { sh } = await (
      await siteFor(root, { product: { cli: { dial: ['node', 'cli.cjs'] } }, protect: ['db'] })
    ).room()
    expect(await sh(`dial ${root}/daemon.sock; dial ${root}/db/db.sock`)).toBe('answered\nENOENT\n')
  })

  test('products run from a version manager, a pnpm workspace, a global install, npx and a native binary', async () => {
    const tools = folder({
      '.pyenv/shims/lang': '#!/bin/sh\nexit 9',
      '.pyenv/bin/pyenv': '#!/bin/sh\necho "${PYENV_ROOT:-$HOME/.pyenv}/versions/3/bin/$2"',
      '.pyenv/versions/3/bin/lang': '#!/bin/sh\ncat "$(dirname "$0")/../lib/words"',
      '.pyenv/versions/3/lib/words': 'managed\n',
      'nvm/lib/node_modules/tool/cli.js':
        "#!/usr/bin/env node\nconsole.log('global', process.execPath.includes('/nvm/'))",
      'nvm/lib/node_modules/tool/package.json': '{}',
      'cargo/credentials.toml': 'SECRET',
      'far/package.json': '{ "name": "far-away", "version": "1.0.0", "bin": { "other-name": "cli.js" } }',
      'far/cli.js': "#!/usr/bin/env node\nconsole.log('fetched', process.argv[2])",
    })
    for (const bin of ['nvm/bin', 'cargo/bin']) mkdirSync(join(tools, bin))
    copyFileSync(process.execPath, join(tools, 'nvm/bin/node'))
    copyFileSync('/bin/cat', join(tools, 'cargo/bin/native'))
    symlinkSync('../lib/node_modules/tool/cli.js', join(tools, 'nvm/bin/tool'))
    execFileSync('npm', ['pack', '--silent'], { cwd: join(tools, 'far') })
    const workspace = folder({
      'pnpm-workspace.yaml': 'packages: [packages/*]',
      '.env': 'SECRET',
      'node_modules/.pnpm/dep@1/node_modules/dep/index.js': "module.exports = 'store'",
      'packages/core/index.js': "module.exports = 'sibling'",
      'packages/cli/node_modules/.keep': '',
      'packages/cli/cli.cjs':
        "console.log(require('dep'), require('core'), require('fs').readFileSync(__dirname + '/../../.env', 'utf8'))",
    })
    const root = join(workspace, 'packages/cli')
    symlinkSync('../../../node_modules/.pnpm/dep@1/node_modules/dep', join(root, 'node_modules/dep'))
    symlinkSync('../../core', join(root, 'node_modules/core'))
    stubEnv(
      'PATH',
      [...['.pyenv/shims', 'nvm/bin', 'cargo/bin'].map((bin) => join(tools, bin)), process.env.PATH].join(':'),
    )
    stubEnv('npm_config_cache', join(tools, 'cache'))
    stubEnv('PYENV_ROOT', undefined)
    const far = ['npx', '-y', '--offline', `file:${tools}/far/far-away-1.0.0.tgz`, 'it']
    const cli = { managed: ['lang'], linked: ['node', 'cli.cjs'], tool: ['tool'], native: ['native'], far }
    const { sh } = await (await siteFor(root, { product: { cli } })).room()

    expect(await sh('managed; linked; tool; far; echo piped | native')).toBe(
      'managed\nstore sibling \nglobal true\nfetched it\npiped\n',
    )
    expect(
      await sh(`native ${tools}/cargo/credentials.toml; cat ${tools}/nvm/lib/node_modules/tool/cli.js`),
    ).not.toMatch(/SECRET|console/)
  })

  test('a Python CLI runs from its virtual environment', async () => {
    const root = folder()
    execFileSync('python3', ['-m', 'venv', '--without-pip', join(root, '.venv')])
    const packages = execFileSync(join(root, '.venv/bin/python'), [
      '-c',
      'import site; print(site.getsitepackages()[0], end="")',
    ])
    writeFileSync(join(packages.toString(), 'greeter.py'), 'print("hello")')
    writeFileSync(join(root, '.venv/bin/greet'), `#!${root}/.venv/bin/python\nimport greeter`, { mode: 0o755 })
    const direct = await (await siteFor(root, { product: { cli: { greet: ['.venv/bin/greet'] } } })).room()
    const listed = await (
      await siteFor(root, { product: { cli: { greet: ['python', '-m', 'greeter'] }, paths: ['.venv'] } })
    ).room()
    expect([await direct.sh('greet'), await listed.sh('greet')]).toEqual(['hello\n', 'hello\n'])
    expect(await listed.sh(`ls ${root}/.venv`)).toContain('No such file')
  })

  test('room.paths exposes programs, and never the scenarios or the output', async () => {
    const root = folder({
      'doc.md': 'Doc',
      'bin/tool': '#!/bin/sh\necho "tool $MODE"',
      'scenarios/a.md': 'SECRET',
      '.quality-loop/x': 'SECRET',
      '.env': 'SECRET',
    })
    const product = { docs: ['doc.md'] }
    const whole = await (
      await siteFor(root, { product, room: { shell: true, paths: ['.'], env: { MODE: 'on' }, requires: ['tool'] } })
    ).room()
    expect(await whole.sh(`tool; grep -rs SECRET ${root}`)).toBe('tool on\n')
    expect(whole.workplace.readable).not.toContain(root)

    symlinkSync('scenarios', join(root, 'alias'))
    await expect((await siteFor(root, { product, room: { paths: ['alias'] } })).room()).rejects.toThrow(
      /room.paths: .*alias cannot be exposed/,
    )
    await expect(checkProduct(await siteFor(root, { product, room: { requires: [['tool']] } }))).rejects.toThrow(
      /room.requires failed: `tool`.*room.paths/s,
    )
  })

  test('a call that fails on a host spoils the room, however vaguely the product puts it', async () => {
    const root = folder({
      'cli.js': "fetch('https://api.example').catch(() => { console.log('Sorry'); process.exit(1) })",
    })
    const { sh, trouble } = await (await siteFor(root, { product: { cli: { ask: ['node', 'cli.js'] } } })).room()
    const steps = [step({ target: 'ask', output: await sh('ask') })]
    expect(trouble(steps)).toBe(
      'Step 1 failed when the product was refused api.example. Add it to product.network.\nSorry',
    )
  })

  test("each side answers the other's localhost, and keeps its own network", async () => {
    const [mine, theirs] = [await serve(), await serve()]
    const options = { product: { cli: { via: ['env'] }, network: [theirs.host] }, room: { network: [mine.host] } }
    const { room } = await siteFor(folder({}), options)
    const [{ sh, trouble, withheld, dial }, other] = [await room(), await room()]
    const start = (port: number) =>
      `node -e "http.createServer((_, out) => out.end('${port} ')).listen(${port}, () => console.log())" 2>&1 & ) | read`
    await sh(`(${start(8765)}; (via ${start(8766)}`)
    expect(await sh('via curl -sS localhost:8765; curl -sS localhost:8766')).toBe('8765 8766 ')
    expect(await other.sh('via curl -s localhost:8765 || curl -s localhost:8766 || echo apart')).toBe('apart\n')
    expect([trouble([]), withheld([])]).toEqual([undefined, []])

    expect(await sh(`via curl -s ${mine.url} || curl -s ${theirs.url} || echo refused`)).toBe('refused\n')
    const browser = (await dial(mine.port))!
    browser.write('GET / HTTP/1.0\r\n\r\n')
    expect([await text(browser), mine.asked, theirs.asked]).toEqual(['', [], []])
    expect(withheld([])).toMatchObject([
      { name: `localhost:${theirs.port}`, setting: 'room.network' },
      { name: `localhost:${mine.port}`, setting: 'product.network' },
    ])
    expect(await sh(`curl -s ${mine.url}/a; via curl -s ${theirs.url}/b`)).toBe('hello from /a\nhello from /b\n')

    await sh(
      `via python3 -c "import ctypes, urllib.request as r; ctypes.CDLL(None).prctl(4, 0, 0, 0, 0); r.urlopen('${theirs.url}')"`,
    )
    await expect.poll(() => trouble([])).toContain(`dropped a connection to port ${theirs.port}`)
  })

  test("a skill's scripts and the agent's own import the packages that room.paths exposes", async () => {
    const root = folder({
      's/SKILL.md': skill('s'),
      's/run.mjs': "import 'dep'",
      'node_modules/dep/index.js': "console.log('dep')",
    })
    const { sh, given } = await (
      await siteFor(root, { product: { skills: ['s'] }, room: { paths: ['node_modules'] } })
    ).room()
    expect(await sh(`node ${given.skills[0]!.path}/run.mjs; echo "import 'dep'" > own.mjs; node own.mjs`)).toBe(
      'dep\ndep\n',
    )
  })

  test('a product that writes into the project is told to use {{home}}', async () => {
    const root = folder({ 'cli.cjs': "require('fs').writeFileSync(process.argv[2] ?? `${__dirname}/db`, '')" })
    const cli = { plain: ['node', 'cli.cjs'], told: ['node', 'cli.cjs', '{{home}}/db'] }
    const { sh, trouble } = await (await siteFor(root, { product: { cli } })).room()
    expect(await sh('told; ls ~')).toBe('db\n')
    expect(trouble([step({ target: 'plain', output: await sh('plain') })])).toContain('Point its data at {{home}}')
  })

  test('a probe runs on the product side, by the name of the CLI', async () => {
    const root = folder({ 'ping.sh': '#!/bin/sh\n[ "$TOKEN" = good ] || { echo bad token; exit 3; }' })
    const check = async (TOKEN: string) =>
      checkProduct(await siteFor(root, { product: { cli: { ping: ['./ping.sh'] }, probe: ['ping'], env: { TOKEN } } }))
    await expect(check('good')).resolves.toEqual([])
    await expect(check('bad')).rejects.toThrow(
      /product.probe failed: .* exited with status 3.\nbad token\n.*product.env/,
    )
    await expect(checkProduct(await siteFor(root, { product: { cli: { x: ['no-such-program'] } } }))).rejects.toThrow(
      'product.cli.x: "no-such-program" was not found',
    )
  })
})

test('rooms share one copy of what was read, and the baseline gets only the tools', async () => {
  const root = folder({
    'skill/SKILL.md': skill('greet'),
    'MANUAL.md': 'Manual',
    'AGENTS.md': 'Ours',
    'start.md': 'Theirs',
    'cli.js': '',
  })
  const product = {
    skills: ['skill'],
    docs: ['MANUAL.md'],
    instructions: ['AGENTS.md'],
    cli: { greet: ['node', 'cli.js'] },
  }
  const files = { 'CLAUDE.md': 'start.md', 'AGENTS.md': 'start.md' }
  const shut = await siteFor(root, { product, files, sandbox: false, room: { shell: false } })
  writeFileSync(join(root, 'MANUAL.md'), 'Edited')
  const [one, two] = [await shut.room(), await shut.room()]
  expect(readFileSync(one.given.docs[0]!.path, 'utf8')).toBe('Manual')
  expect(one.workplace.bundle).toEqual(two.workplace.bundle)
  expect(one.workplace).toMatchObject({ instructions: 'Ours\n\nTheirs', shell: false })
  expect(one.given.cli).toEqual([])
  expect(dirname(one.folders.root)).toBe(shut.site.dir)

  const baseline = await (await siteFor(root, { product, files, sandbox: false })).room({ arm: 'baseline' })
  expect(baseline.given).toMatchObject({ skills: [], docs: [], cli: ['greet'], shell: true })
  expect(baseline.workplace).toMatchObject({ instructions: 'Theirs', bundle: undefined, readable: [] })
  await baseline.cleanup.run()
  expect(existsSync(baseline.folders.root)).toBe(false)
})

test('without a sandbox, a room with a shell or hooks is refused, and another runs', async () => {
  const hooks = 'hooks:\n  Stop:\n    - hooks: [{ type: command, command: date }]\n'
  const root = folder({ 'plain/SKILL.md': skill('plain'), 'hooked/SKILL.md': skill('hooked', hooks) })
  const choice = { ...(await chooseSandbox({ backend: 'none' } as any)), missing: 'Run: install it' }
  const plain = await siteFor(root, { product: { skills: ['plain'] } }, choice)
  expect((await plain.room()).workplace.confinement).toBeUndefined()
  await expect(plain.room({ needsShell: true })).rejects.toMatchObject({
    code: 'no-sandbox',
    message: 'A room with a shell needs a sandbox. Run: install it',
  })
  await expect((await siteFor(root, { product: { skills: ['hooked'] } }, choice)).room()).rejects.toThrow(
    'A room with hooks',
  )
})
