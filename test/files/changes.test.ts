import { execFileSync } from 'node:child_process'
import * as fs from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { createMask } from '../../src/base/mask.ts'
import { watchFolders } from '../../src/files/changes.ts'
import { fileChangeSchema } from '../../src/record/schema.ts'
import { folder, writeFiles } from '../support/folder.ts'
import { read } from './support.ts'

async function watched(files = {}) {
  const [work, home, record] = [folder(files), folder(), folder()]
  const watch = await watchFolders({ work, home }, folder())
  const collect = async () => {
    const changes = await watch.collect(record, createMask({ TOKEN: 'hunter2-secret' }))
    return Object.fromEntries(changes.map((change) => [change.path, fileChangeSchema.parse(change)]))
  }
  return { work, home, record, collect }
}

test('lists what was added, changed and deleted, with a diff, and not what was only touched', async () => {
  const { work, home, record, collect } = await watched({ a: 'one\ntwo\n', gone: 'x', same: 'x', run: 'x' })
  expect(await collect()).toEqual({})
  writeFiles(work, { a: 'one\n2wo\n', same: 'x', 'new/b.txt': 'b', '~/trick': 't' })
  writeFiles(home, { '.rc': Buffer.from('\uFEFFwide', 'utf16le') })
  fs.rmSync(join(work, 'gone'))
  fs.chmodSync(join(work, 'run'), 0o755)
  const changes = await collect()
  expect(Object.keys(changes)).toEqual(['./~/trick', 'a', 'gone', 'new/b.txt', 'run', '~/.rc'])
  expect(changes.a).toMatchObject({ change: 'changed', diff: '--- a\n+++ a\n@@ -1,2 +1,2 @@\n one\n-two\n+2wo\n' })
  expect(changes.gone).toMatchObject({ change: 'deleted', form: 'text' })
  expect(changes.run.note).toBe('mode 644 became 755')
  expect(read(record, changes['~/.rc'].saved)).toBe('wide')

  fs.rmSync(join(work, 'new'), { recursive: true })
  expect(await collect()).not.toHaveProperty(['new/b.txt'])
  expect(fs.existsSync(join(record, changes['new/b.txt'].saved))).toBe(false)
})

test('follows no link, opens no FIFO, and copies no huge file', async () => {
  const outside = folder({ 'diary.txt': 'private words', rules: '*' })
  const { work, record, collect } = await watched({ 'dir/diary.txt': 'x' })
  fs.rmSync(join(work, 'dir'), { recursive: true })
  fs.symlinkSync(outside, join(work, 'dir'))
  fs.symlinkSync(join(outside, 'rules'), join(work, '.gitignore'))
  execFileSync('mkfifo', [join(work, 'pipe')])
  writeFiles(work, { huge: '' })
  fs.truncateSync(join(work, 'huge'), 5e9)
  expect(await collect()).toMatchObject({
    dir: { form: 'link', note: outside },
    'dir/diary.txt': { change: 'deleted' },
    pipe: { form: 'special', note: 'a FIFO' },
    huge: { form: 'too-large', bytes: 5e9 },
  })
  expect(fs.readdirSync(record)).toEqual([])
})

test('a working folder that became a link is not followed either', async () => {
  const { work, collect } = await watched()
  fs.rmdirSync(work)
  fs.symlinkSync(folder({ 'diary.txt': 'private' }), work)
  expect(Object.values(await collect())).toMatchObject([{ path: '.', form: 'link' }])
})

test.skipIf(process.platform !== 'linux')('a name that is not UTF-8 is noted', async () => {
  const { work, collect } = await watched()
  const path = Buffer.concat([Buffer.from(`${work}/a`), Buffer.from([0xff])])
  fs.writeFileSync(path, 'x')
  expect(await collect()).toMatchObject({ 'a\uFFFD': { note: 'unreadable' } })
  fs.rmSync(path)
})

test('sums up what git ignores, and keeps listing what was listed at the start', async () => {
  const { work, collect } = await watched({
    '.gitignore': 'dist/\n*.log\n',
    'sub/.gitignore': '!keep.log\n',
    'src/a.js': 'a',
    'dist/old.js': 'old',
    'node_modules/x/index.js': 'x',
    '.git/HEAD': 'x',
  })
  writeFiles(work, { 'dist/a.js': '12', 'dist/b/c.js': '345', 'a.log': 'l', 'sub/keep.log': 'k', '.git/index': 'i' })
  writeFiles(work, { '.gitignore': 'dist/\n*.log\nsrc/\nout/\n', 'src/a.js': 'hidden?', 'out/x': 'x' })
  const changes = await collect()
  expect(Object.values(changes).map(({ path, form }) => `${path} ${form}`)).toEqual([
    '.git ignored',
    '.gitignore text',
    'a.log ignored',
    'dist ignored',
    'out ignored',
    'src/a.js text',
    'sub/keep.log text',
  ])
  expect(changes.dist).toMatchObject({ change: 'changed', bytes: 5, note: '2 files written' })
})

test('masks secrets in text, diffs, names and links, and does not save a binary that holds one', async () => {
  const { work, record, collect } = await watched({ env: 'TOKEN=\n' })
  writeFiles(work, { env: 'TOKEN=hunter2-secret\n', 'hunter2-secret.txt': 'x', db: '\0hunter2-secret', 'a.png': '\0' })
  fs.symlinkSync('hunter2-secret', join(work, 'link'))
  const changes = await collect()
  const saved = fs.readdirSync(join(record, 'files')).map((name) => name + read(record, 'files', name))
  expect(JSON.stringify([changes, saved])).not.toContain('hunter2')
  expect(changes.env.diff).toContain('+TOKEN=[masked:TOKEN]')
  expect(changes.db.note).toBe('holds a secret: not saved')
  expect(changes['a.png'].saved).toMatch(/-a\.png$/)
})

test("no copy has a name that the user's tools would act on", async () => {
  const { work, collect } = await watched()
  writeFiles(work, { 'REPORT.md': 'x', 'package.json': '{}', 'a.test.ts': 'x', 'CLAUDE.md': 'x', 'b.test.js': '//\0' })
  const saved = Object.values(await collect()).map((change) => change.saved)
  expect(saved).toEqual(Array(5).fill(expect.stringMatching(/^files\/\w{12}-[\w.]+\.(txt|bin)$/)))
})

test('past 2,000 changes, counts the deepest instead of listing them', async () => {
  const { work, collect } = await watched()
  fs.mkdirSync(join(work, 'a'))
  for (let n = 0; n < 2010; n++) fs.symlinkSync('x', join(work, 'a', String(n)))
  writeFiles(work, { 'z.txt': 'the answer' })
  expect(await collect()).toMatchObject({ 'z.txt': { form: 'text' }, '...': { note: '11 more changes, not listed' } })
})
