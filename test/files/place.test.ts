import { execFileSync } from 'node:child_process'
import * as fs from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { copyTree } from '../../src/files/copy.ts'
import { checkPlacements, placeFiles } from '../../src/files/place.ts'
import { folder } from '../support/folder.ts'
import { read, same, stateOf } from './support.ts'

const room = () => ({ work: folder(), home: folder() })

test('places files and folders, fills text, and lays a file over a starting project', async () => {
  const binary = Buffer.from('\0{{room}}')
  const from = folder({
    'style.txt': '\uFEFFstyle {{room}}\r\n',
    'app/a.txt': 'a',
    'app/b.txt': 'b',
    'app/run.sh': '#!/bin/sh',
    'app/data.bin': binary,
    'app/node_modules/x/index.js': '{{room}}',
  })
  fs.chmodSync(join(from, 'app/a.txt'), 0o444)
  const at = room()
  const style = join(from, 'style.txt')
  await placeFiles({ 'b.txt': style, '.': join(from, 'app'), '~/.greeter/style.txt': style }, at, (text) =>
    text.replace('{{room}}', 'r1'),
  )
  expect(read(at.home, '.greeter/style.txt')).toBe('\uFEFFstyle r1\r\n')
  expect(read(at.work, 'b.txt')).toContain('style r1')
  expect(fs.readFileSync(join(at.work, 'data.bin'))).toEqual(binary)
  expect(read(at.work, 'node_modules/x/index.js')).toBe('{{room}}')
  expect(['a.txt', 'run.sh'].map((name) => fs.statSync(join(at.work, name)).mode & 0o777)).toEqual([0o644, 0o755])
})

test('never writes through a link that is already in the room', async () => {
  const outside = folder({ 'a.txt': 'mine', 'b.txt': 'mine', 'sub/a.txt': 'mine' })
  const from = folder({ 'a.txt': 'fixture', 'tree/sub/a.txt': 'fixture' })
  const at = room()
  fs.symlinkSync(outside, join(at.work, 'dir'))
  fs.symlinkSync(join(outside, 'sub'), join(at.work, 'sub'))
  fs.symlinkSync(join(outside, 'a.txt'), join(at.work, 'soft'))
  fs.linkSync(join(outside, 'b.txt'), join(at.work, 'hard'))
  const before = stateOf(outside)
  const a = join(from, 'a.txt')
  await placeFiles({ 'dir/a.txt': a, soft: a, hard: a, '.': join(from, 'tree') }, at, same)
  expect(stateOf(outside)).toEqual(before)
  for (const path of ['dir/a.txt', 'sub/a.txt', 'soft', 'hard']) expect(read(at.work, path)).toBe('fixture')
})

test("keeps a fixture's own links, copies what links out of it, and refuses a loop", async () => {
  const from = folder({ 'mine.txt': 'mine', 'app/real.txt': 'real' })
  fs.symlinkSync(join(from, 'app/real.txt'), join(from, 'app/inner'))
  fs.symlinkSync('../mine.txt', join(from, 'app/outer'))
  const at = room()
  await placeFiles({ app: join(from, 'app') }, at, same)
  expect(fs.readlinkSync(join(at.work, 'app/inner'))).toBe('real.txt')
  fs.writeFileSync(join(at.work, 'app/outer'), 'changed')
  expect(read(from, 'mine.txt')).toBe('mine')
  fs.symlinkSync('..', join(from, 'app/up'))
  await expect(placeFiles({ app: join(from, 'app') }, room(), same)).rejects.toThrow('is linked to from inside itself')
})

test('whatever the key, nothing lands outside the two folders', async () => {
  const fixture = join(folder({ a: 'a' }), 'a')
  const names = fc.array(fc.constantFrom('..', '.', '', '~', 'a', 'work'), { minLength: 1, maxLength: 5 })
  await fc.assert(
    fc.asyncProperty(names, async (parts) => {
      const top = folder({ 'room/work/.keep': '', 'room/home/.keep': '' })
      const at = { work: join(top, 'room/work'), home: join(top, 'room/home') }
      await placeFiles({ [parts.join('/')]: fixture }, at, same).catch((error) =>
        expect(error.code).toBe('bad-placement'),
      )
      expect([fs.readdirSync(top), fs.readdirSync(join(top, 'room'))]).toEqual([['room'], ['home', 'work']])
    }),
    { seed: 1, numRuns: 60 },
  )
})

test.each([
  [{ '/etc/x': 'a' }, {}, 'files: "/etc/x" is outside the room. Use a relative path'],
  [{ '~/../x': 'a' }, {}, 'files: "~/../x" is outside the room'],
  [{ '.': 'a' }, {}, "is a file. Put the file's name in the key."],
  [{ x: 'gone' }, {}, 'files: the fixture for "x" is missing'],
  [{}, { '~/x': 'gone' }, 'swap: the fixture for "~/x" is missing'],
  [{}, { x: 'a' }, 'swap: "x" must be absolute or start with "~/"'],
  [{}, { '~': 'a' }, 'Name a narrower path.'],
  [{}, { '~/x': 'a', '~/x/y': 'a' }, 'swap: "~/x/y" overlaps "~/x". Keep one of the two.'],
])('refuses %j and %j', async (files, swap, message) => {
  const from = folder({ a: 'a' })
  const anchor = (placed: object) => Object.fromEntries(Object.entries(placed).map(([k, v]) => [k, join(from, v)]))
  await expect(checkPlacements(anchor(files), anchor(swap))).rejects.toThrow(message)
})

test('a copied tree keeps modes and times, and shares nothing with its source', async () => {
  const from = folder({ 'node_modules/x/cli.js': '#!/bin/sh', 'src/a.c': 'a' })
  fs.utimesSync(join(from, 'src/a.c'), 1000, 1000)
  fs.symlinkSync(join(from, 'src/a.c'), join(from, 'absolute'))
  fs.symlinkSync('x/cli.js', join(from, 'node_modules/relative'))
  const before = stateOf(from)
  execFileSync('mkfifo', [join(from, 'pipe')])
  const to = join(folder(), 'copy')
  await copyTree(from, to)
  expect(fs.statSync(join(to, 'src/a.c')).mtimeMs).toBe(1_000_000)
  expect(fs.statSync(join(to, 'node_modules/relative')).mode & 0o777).toBe(0o755)
  for (const path of ['absolute', 'node_modules/relative']) fs.writeFileSync(join(to, path), 'changed')
  expect([read(to, 'src/a.c'), read(to, 'node_modules/x/cli.js')]).toEqual(['changed', 'changed'])
  expect(stateOf(from, ['pipe'])).toEqual(before)
})
