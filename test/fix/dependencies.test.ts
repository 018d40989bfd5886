// What the user has installed, as each ecosystem leaves it, must serve a checkout in another folder with no network.
import { execFileSync } from 'node:child_process'
import { chmodSync, mkdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import which from 'which'
import { folder, writeFiles } from '../support/folder.ts'
import { hasSandbox } from '../support/machine.ts'
import { commitAll, runFix, type Act } from './support.ts'

const has = (program: string) => which.sync(program, { nothrow: true }) !== null

describe.skipIf(!hasSandbox || !has('python3'))('a Python project that is installed for development', () => {
  const source = (sign: string) => `from ._version import version\ndef add(a, b):\n    return a ${sign} b\n`
  const CHECK = 'import maths\nassert maths.add(20, 22) == 42\n'

  function installed(place: string, venv: (dir: string) => string, entries: (dir: string) => Record<string, string>) {
    const files = { '.gitignore': '.venv\n_version.py\n', [`${place}/__init__.py`]: source('-'), 'ci/go.py': CHECK }
    const dir = commitAll(folder(files))
    const python = join(venv(dir), 'bin/python')
    execFileSync('python3', ['-m', 'venv', '--without-pip', join(python, '../..')])
    const site = execFileSync(python, ['-c', 'import site; print(site.getsitepackages()[0])'], { encoding: 'utf8' })
    writeFiles(site.trim(), entries(dir))
    writeFiles(dir, { [`${place}/_version.py`]: 'version = "1"\n' })
    const builder: Act = ({ write }) => write({ [`${place}/__init__.py`]: source('+') })
    return { dir, builder }
  }
  const inside = (dir: string) => join(dir, '.venv')
  const byPath = (dir: string) => ({ '_maths.pth': `${dir}/src\n` })
  const byTable = (dir: string) => ({
    '__editable___maths_1_finder.py': `MAPPING: dict[str, str] = {'maths': '${dir}/maths'}\n`,
  })

  test.each([
    ['a path file', 'src/maths', byPath],
    ["setuptools' table", 'maths', byTable],
  ])('through %s is imported from the candidate, with its generated version', async (_, place, entries) => {
    const { dir, builder } = installed(place, inside, entries)
    const run = await runFix(dir, { flags: { gate: ['python ci/go.py'] }, builder })
    expect([run.outcome, run.changed()], run.rejection).toEqual(['complete', [`${place}/__init__.py`]])
  })

  test('in an environment outside the checkout is too', async () => {
    const venv = folder()
    const { dir, builder } = installed('src/maths', () => venv, byPath)
    const run = await runFix(dir, { flags: { gate: ['python ci/go.py'], paths: [venv] }, builder })
    expect(run.outcome, run.rejection).toBe('complete')
  })

  test('keeps the version that a set-up command wrote, and uv is told to leave the environment alone', async () => {
    const dir = commitAll(folder({ 'maths/__init__.py': source('-'), 'go.py': CHECK }))
    const setup = 'test -z "$UV_NO_SYNC$UV_OFFLINE" && mkdir .venv && echo version = 1 > maths/_version.py'
    const run = await runFix(dir, {
      flags: { setup, gate: ['test "$UV_NO_SYNC" = 1', 'python3 go.py'] },
      builder: ({ write }) => write({ 'maths/__init__.py': source('+') }),
    })
    expect([run.outcome, run.changed()], run.rejection).toEqual(['complete', ['maths/__init__.py']])
  })
})

describe.skipIf(!hasSandbox)('a Node workspace', () => {
  test("has the candidate's commands in .bin", async () => {
    const command = (word: string) => `#!/bin/sh\necho ${word}\n`
    const dir = folder({ '.gitignore': 'node_modules\n', 'lib/say': command('wrong') })
    chmodSync(join(dir, 'lib/say'), 0o755)
    mkdirSync(join(dir, 'node_modules/.bin'), { recursive: true })
    symlinkSync('../lib', join(dir, 'node_modules/lib'))
    symlinkSync('../lib/say', join(dir, 'node_modules/.bin/say'))
    const run = await runFix(commitAll(dir), {
      flags: { gate: ['say | grep right'] },
      builder: ({ write }) => write({ 'lib/say': command('right') }),
    })
    expect([run.outcome, run.changed()], run.rejection).toEqual(['complete', ['lib/say']])
  })

  test('is run by the pnpm that is there, on the packages that are there', async () => {
    const dir = commitAll(folder({ 'a.txt': '' }))
    const corepack = folder({ 'pnpm.txt': 'lent\n' })
    vi.stubEnv('COREPACK_HOME', corepack)
    onTestFinished(() => void vi.unstubAllEnvs())
    writeFiles(dir, { 'node_modules/dep/index.js': '' })
    const gate = ['env | grep ^pnpm_; cat ~/.config/pnpm/rc "$COREPACK_HOME/pnpm.txt"']
    const run = await runFix(dir, { flags: { gate }, builder: () => ({ status: 'blocked', summary: '' }) })
    const expected = ['pnpm_config_verify_deps_before_run=false', 'manage-package-manager-versions=false', 'lent']
    expect(run.saved('base/gate-1.log').split('\n')).toEqual(expect.arrayContaining(expected))
  })
})

describe.skipIf(!hasSandbox)('a gate that lacks a package stops the run before an agent is paid', () => {
  const sum = `h1:${'A'.repeat(43)}=`
  test.for<[string, Record<string, string>]>([
    ['npx left-out', { 'package.json': '{}' }],
    ['cargo test', { 'Cargo.toml': '[package]\nname = "m"\n[dependencies]\nleft-out = "1"\n', 'src/lib.rs': '' }],
    [
      'go test ./...',
      {
        'go.mod': 'module m\ngo 1.21\nrequire example.com/left v1.0.0\n',
        'go.sum': `example.com/left v1.0.0 ${sum}\nexample.com/left v1.0.0/go.mod ${sum}\n`,
        'm_test.go': 'package m\nimport _ "example.com/left"\n',
      },
    ],
  ])('%s', async ([gate, files], { skip }) => {
    skip(!has(gate.split(' ')[0]!))
    const run = await runFix(commitAll(folder(files)), { flags: { gate: [gate] } })
    expect(run).toMatchObject({ outcome: 'error', reason: expect.stringContaining('give --setup') })
    expect(run.prompts).toEqual({})
  })
})
