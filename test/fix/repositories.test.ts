// Repositories as people have them. The git on PATH is the one under test.
import { chmodSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, describe, expect, test, vi } from 'vitest'
import { folder, writeFiles } from '../support/folder.ts'
import { hasSandbox } from '../support/machine.ts'
import { BROKEN, FIXED, SUM, commitAll, fixSum, git, runFix, type Act } from './support.ts'

const repo = (more = {}) => commitAll(folder({ ...SUM, ...more }))
const adds = { gate: ['grep -q + sum.js'] }
const LOCAL = ['-c', 'protocol.file.allow=always']
const hasReftable = Number(/ 2\.(\d+)/.exec(git('/', '--version'))?.[1] ?? 99) >= 45

function made(...flags: string[]) {
  const dir = folder(SUM)
  git(dir, 'init', '-q', ...flags)
  return commitAll(dir)
}

/** A clone of a repository with two commits. */
function cloned(files: Record<string, string>, ...flags: string[]) {
  const source = repo({ 'old.txt': 'old' })
  writeFiles(source, { 'old.txt': 'new', ...files })
  git(commitAll(source), 'config', 'uploadpack.allowFilter', 'true')
  const dir = folder()
  git(dir, 'clone', '-q', ...flags, `file://${source}`, '.')
  return dir
}

function configure(text: string) {
  vi.stubEnv('XDG_CONFIG_HOME', folder({ 'git/config': text }))
}

async function expectFixed(dir: string) {
  const run = await runFix(dir, { flags: adds, builder: fixSum })
  vi.unstubAllEnvs()
  expect([run.outcome, run.changed()], run.reason).toEqual(['complete', ['sum.js']])
  expect([git(dir, 'show', `${run.branch}:sum.js`), git(dir, 'status', '--porcelain')]).toEqual([FIXED.trim(), ''])
  return run
}

afterEach(() => void vi.unstubAllEnvs())

describe.skipIf(!hasSandbox)('kinds of repository', () => {
  test('a linked worktree on a detached commit', async () => {
    const dir = join(folder(), 'linked')
    git(repo(), 'worktree', 'add', '-q', '--detach', dir)
    git(dir, 'commit', '-q', '--allow-empty', '-m', 'On no branch')
    await expectFixed(dir)
  })

  test('a shallow clone', () => expectFixed(cloned({}, '--depth=1')))
  test('a partial clone', () => expectFixed(cloned({}, '--filter=blob:none')))
  test('SHA-256', () => expectFixed(made('--object-format=sha256')))
  test.skipIf(!hasReftable)('reftable, also as the default', () => {
    configure('[init]\ndefaultRefFormat = reftable\n')
    return expectFixed(made('--ref-format=reftable'))
  })

  test('a folder whose name has a line break', () => {
    const dir = join(folder(), '-a "é"\n:b')
    writeFiles(dir, SUM)
    return expectFixed(commitAll(dir))
  })

  test('a sparse partial clone, which lacks the files that it leaves out', async () => {
    const dir = cloned({ 'far/a.test.js': '// far', 'near/b.txt': 'b' }, '--filter=blob:none', '--no-checkout')
    git(dir, 'sparse-checkout', 'init', '--cone')
    git(dir, 'sparse-checkout', 'set', 'near')
    git(dir, 'checkout', '-q', 'main')
    const builder: Act[] = [({ write }) => write({ 'sum.js': FIXED, 'far/a.test.js': '' }), () => {}]
    const gate = ['grep -q + sum.js && test -f near/b.txt && test ! -e far']
    const run = await runFix(dir, { flags: { gate, maxIterations: 2 }, builder })
    expect([run.outcome, run.changed()], run.reason).toEqual(['complete', ['sum.js']])
    expect(run.prompts.builder![1]).toContain('far/a.test.js is protected')
  })

  test('an unborn SHA-256 repository, with the seed in a subfolder', async () => {
    const top = folder()
    git(top, 'init', '-q', '--object-format=sha256')
    mkdirSync(join(top, 'pkg'))
    const run = await runFix(join(top, 'pkg'), {
      seed: folder(SUM),
      flags: { gate: ['test -f package.json'] },
      builder: fixSum,
    })
    expect([run.outcome, run.changed()], run.reason).toEqual(['complete', ['pkg/sum.js']])
  })

  test("a submodule's files are there for the gates, and a change to them is not", async () => {
    const [inner, lib, dir] = [repo(), repo(), repo()]
    git(lib, ...LOCAL, 'submodule', 'add', '-q', inner, 'inner')
    git(dir, ...LOCAL, 'submodule', 'add', '-q', commitAll(lib), 'lib')
    git(dir, ...LOCAL, 'submodule', 'add', '-q', inner, 'unused')
    git(commitAll(dir), ...LOCAL, 'submodule', 'update', '-q', '--init', '--recursive')
    git(dir, 'submodule', 'deinit', '-q', 'unused')
    const builder: Act[] = [
      ({ write }) => write({ 'sum.js': FIXED, 'lib/inner/sum.js': FIXED, 'unused/new.js': '' }),
      () => {},
    ]
    const gate = ['grep -q + sum.js && grep -q "a - b" lib/inner/sum.js && test ! -e unused/new.js']
    const run = await runFix(dir, { flags: { gate, maxIterations: 2 }, builder })
    expect([run.outcome, run.changed()], run.reason).toEqual(['complete', ['sum.js']])
    expect(run.prompts.builder![1]).toMatch(/lib\/inner\/sum.js lies in a submodule[^]*unused\/new.js lies in a/)
  })
})

describe.skipIf(!hasSandbox)("the user's settings", () => {
  test('none changes the result, and none of their programs runs', async () => {
    const [dir, outside] = [repo(), folder()]
    const script = `#!/bin/sh\ntouch ${outside}/ran\n`
    const hooks = ['reference-transaction', 'post-index-change', 'post-checkout', 'run']
    const own = folder(Object.fromEntries(hooks.map((name) => [`hooks/${name}`, script])))
    const program = `${own}/hooks/run`
    configure(
      `[core]\nhooksPath = ${own}/hooks\nfsmonitor = ${program}\nautocrlf = input\npager = ${program}\n` +
        `[diff]\nnoprefix\nexternal = ${program}\n[color]\nui = always\n[commit]\ngpgsign\n[gpg]\nprogram = ${program}\n` +
        `[init]\ntemplateDir = ${own}\n[protocol "file"]\nallow = never\n[safe]\nbareRepository = explicit\n` +
        '[status]\nbranch\n[transfer]\nhideRefs = refs/heads\n',
    )
    const run = await expectFixed(dir)
    expect(readdirSync(outside)).toEqual([])
    expect(run.prompts.verifier![0]).toContain('--- a/sum.js\n+++ b/sum.js')
  })

  test("a hook's variables and another language lead nowhere else", async () => {
    const [dir, other] = [repo(), repo({ 'other.txt': '' })]
    const set = { GIT_DIR: `${other}/.git`, GIT_WORK_TREE: other, GIT_INDEX_FILE: `${other}/.git/index` }
    for (const [name, value] of Object.entries({ ...set, LANGUAGE: 'de', LC_ALL: 'C.UTF-8' })) vi.stubEnv(name, value)
    await expect(runFix(folder(SUM))).rejects.toThrow('holds files that are in no commit. Run `git init`')
    await expectFixed(dir)
    expect(git(other, 'branch', '--list', 'quality-loop/*')).toBe('')
  })
})

describe.skipIf(!hasSandbox)('files', () => {
  test('gates see what a checkout gives, and commits hold what `git add` would store', async () => {
    const attributes = '* text\n*.csv eol=crlf export-ignore\n*.rc working-tree-encoding=UTF-16LE\n*.js -diff\n'
    // Committed before the attributes, so that git takes it for modified whenever it looks.
    const dir = repo({ 'stale.txt': 'a\r\n' })
    writeFiles(dir, { '.gitattributes': attributes, 'a.csv': 'a\r\n', 'a.rc': Buffer.from('a', 'utf16le') })
    git(dir, 'add', '.gitattributes', 'a.csv', 'a.rc')
    git(dir, 'commit', '-qm', 'Add attributes')
    git(dir, 'update-index', '--assume-unchanged', 'stale.txt')
    const crlf = FIXED.replace('\n', '\r\n')
    const builder: Act[] = [({ write }) => write({ 'sum.js': crlf, 'a.csv': 'b\r\n', 'odd.rc': 'odd' }), () => {}]
    const gate = [`test $(cat a.csv a.rc sum.js | wc -c) = ${3 + 2 + FIXED.length} && grep -q + sum.js`]
    const run = await runFix(dir, { flags: { gate, maxIterations: 2 }, builder })
    expect([run.outcome, run.changed()], run.reason).toEqual(['complete', ['a.csv', 'sum.js']])
    expect(git(dir, 'cat-file', '-s', `${run.branch}:a.csv`)).toBe('2')
    expect(run.prompts.builder![1]).toContain('odd.rc was refused by git')
    expect(run.prompts.verifier![0]).toContain(`+${FIXED}`)
  })

  test('new attributes apply to files that did not change', async () => {
    const builder: Act = ({ write }) => write({ '.gitattributes': '*.csv eol=crlf\n' })
    const run = await runFix(repo({ 'a.csv': 'a\n' }), { flags: { gate: ['test $(wc -c < a.csv) = 3'] }, builder })
    expect(run.outcome, run.rejection).toBe('complete')
  })

  test('what belongs in LFS or must be encrypted is never committed as it is, and a pointer can move', async () => {
    const pointer = `version https://git-lfs.github.com/spec/v1\noid sha256:${'0'.repeat(64)}\nsize 1\n`
    const dir = repo({ '.gitattributes': '*.png filter=lfs\n*.key filter=git-crypt\n*.ipynb filter=strip\n' })
    const files = { 'raw.png': 'raw', 'a.key': 'plain', 'moved.png': pointer, 'a.ipynb': '{}' }
    const run = await runFix(dir, { flags: adds, builder: ({ write }) => write(files) })
    expect(run.changed()).toEqual(['a.ipynb', 'moved.png'])
    expect(run.rejection).toMatch(/a\.key is stored through git-crypt[^]*raw\.png is stored through lfs/)
  })

  test('odd names, modes and links are committed, and shown to the verifier', async () => {
    const names = ['-rf', ':(top)x', 'a b\nc', 'é*.txt', '"q"\\']
    const dir = repo({ data: Buffer.from([0, 255]), 'was-file': 'x' })
    const builder: Act = async ({ write, remove, task }) => {
      remove('data')
      remove('was-file')
      write({ 'sum.js': FIXED, 'data/in.js': '// inside\n', ...Object.fromEntries(names.map((name) => [name, name])) })
      chmodSync(join(task.workplace.cwd, 'package.json'), 0o755)
      symlinkSync('sum.js', join(task.workplace.cwd, 'was-file'))
    }
    const run = await runFix(dir, { flags: adds, builder })
    expect(git(dir, 'ls-tree', '-z', '--name-only', run.branch).split('\0')).toEqual(expect.arrayContaining(names))
    expect(git(dir, 'ls-tree', run.branch, 'package.json', 'was-file')).toMatch(/^100755.*\n120000/)
    expect(run.prompts.verifier![0]).toMatch(/\+\/\/ inside[^]*\+\+\+ b\/é\*\.txt/)
  })
})

describe.skipIf(!hasSandbox)('refusals, before anything is spent', () => {
  test('a merge in progress', async () => {
    const dir = repo()
    git(dir, 'checkout', '-qb', 'side')
    writeFiles(dir, { 'side.txt': '' })
    git(commitAll(dir), 'checkout', '-q', 'main')
    git(dir, 'merge', '-q', '--no-ff', '--no-commit', 'side')
    await expect(runFix(dir)).rejects.toThrow('Tracked files are modified: side.txt')
  })

  test('a branch in the way of the new one', async () => {
    const dir = repo()
    git(dir, 'branch', 'quality-loop')
    await expect(runFix(dir)).rejects.toThrow('git branch -m quality-loop')
  })

  test("a project that is in none of its repository's commits, unless its folder is empty", async () => {
    const top = repo()
    writeFiles(top, { 'new/sum.js': BROKEN })
    await expect(runFix(join(top, 'new'))).rejects.toThrow('holds files that are in no commit')
    mkdirSync(join(top, 'empty'))
    const run = await runFix(join(top, 'empty'), { flags: adds, builder: fixSum })
    expect([run.outcome, run.changed()], run.reason).toEqual(['complete', ['empty/sum.js']])
  })

  test('a git that is too old, or none', async () => {
    const dir = repo()
    vi.stubEnv('PATH', folder({ git: '#!/bin/sh\necho git version 2.30.2\n' }))
    await expect(runFix(dir)).rejects.toThrow('needs git 2.31 or later, and found git version 2.30.2')
    vi.stubEnv('PATH', folder())
    await expect(runFix(dir)).rejects.toThrow('needs git 2.31 or later, and found none')
  })
})

test.skipIf(!hasSandbox)('a branch that the user has checked out or moved is left as it is', async () => {
  const [dir, linked] = [repo(), join(folder(), 'linked')]
  const first = await runFix(dir, { flags: adds, builder: ({ write }) => write({ 'a.txt': '' }) })
  git(dir, 'worktree', 'add', '-q', linked, first.branch)
  const again = () => runFix(dir, { resume: first.dir, flags: { maxIterations: 2 }, builder: fixSum })
  expect([(await again()).outcome, git(linked, 'status', '--porcelain')]).toEqual(['error', ''])
  git(linked, 'commit', '-q', '--allow-empty', '-m', 'Mine')
  git(linked, 'checkout', '-q', '--detach')
  expect([(await again()).outcome, git(dir, 'log', '-1', '--format=%s', first.branch)]).toEqual(['error', 'Mine'])
  git(dir, 'branch', '-m', first.branch, 'mine')
  expect([(await again()).outcome, first.changed()]).toEqual(['complete', ['a.txt', 'sum.js']])
})
