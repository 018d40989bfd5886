import * as fs from 'node:fs'
import { join } from 'node:path'
import { afterEach, expect, onTestFinished, test, vi } from 'vitest'
import { Cleanup } from '../../src/base/cleanup.ts'
import { createMask } from '../../src/base/mask.ts'
import { restoreAll, swapIn } from '../../src/files/swap.ts'
import { folder, writeFiles } from '../support/folder.ts'
import { read, same, stateOf } from './support.ts'

// Lets a test fail one call to the file system, as a full or broken disk does.
const fault = vi.hoisted(() => ({ at: (_call: string, _paths: string) => {} }))
vi.mock('node:fs/promises', async (original) => {
  const real: any = await original()
  const calls = ['rename', 'writeFile', 'mkdir', 'chmod'].map((call) => [
    call,
    async (...args: unknown[]) => (fault.at(call, args.slice(0, 2).join(' ')), real[call](...args)),
  ])
  return { ...real, ...Object.fromEntries(calls) }
})
const diskFull = () => Object.assign(new Error('ENOSPC: no space left on device'), { code: 'ENOSPC' })

afterEach(() => {
  vi.unstubAllEnvs()
  fault.at = () => {}
})

function user(files = {}) {
  const home = folder(files)
  vi.stubEnv('HOME', home)
  const fixtures = folder({ one: 'one', two: 'two', 'dir/a': 'fixture a', 'dir/b': 'fixture b' })
  const start = (swap: Record<string, string>, more = {}) => {
    const [cleanup, recordDir] = [new Cleanup(), folder()]
    const mask = createMask({ TOKEN: 'hunter2-secret' })
    const options = { recordDir, mask, fill: same, visible: [], signal: new AbortController().signal, cleanup, ...more }
    const anchored = Object.entries(swap).map(([key, name]) => [key, join(fixtures, name)])
    return { cleanup, recordDir, ready: swapIn(Object.fromEntries(anchored), options) }
  }
  const state = (name: string) => fs.readdirSync(join(home, '.local/state/quality-loop', name))
  return { home, start, state }
}

test('every kind of original comes back exactly as it was', async () => {
  const { home, start, state } = user({ secret: 's', 'dots/real': 'r', 'dots/in': 'i', 'folder/mine': 'm' })
  fs.chmodSync(join(home, 'secret'), 0o600)
  fs.chmodSync(join(home, 'folder'), 0o700)
  fs.symlinkSync('dots/real', join(home, 'relative'))
  fs.symlinkSync('nowhere', join(home, 'dangling'))
  fs.symlinkSync('dots', join(home, '.linked'))
  const before = stateOf(home)
  const files = ['secret', 'relative', 'dangling', '.linked/in', 'absent', 'new/deep/a', 'new/deep/b']
  const { cleanup, ready } = start({ ...Object.fromEntries(files.map((f) => [`~/${f}`, 'one'])), '~/folder': 'dir' })
  expect(await (await ready).collect()).toEqual([])
  expect(files.map((name) => read(home, name))).toEqual(files.map(() => 'one'))
  expect(read(home, 'dots/real')).toBe('r')
  expect(fs.readdirSync(join(home, 'folder'))).toEqual(['a', 'b'])
  expect(['secret', 'folder'].map((name) => fs.statSync(join(home, name)).mode & 0o777)).toEqual([0o600, 0o700])
  expect(await cleanup.run()).toEqual([])
  expect(stateOf(home)).toEqual(before)
  expect([state('.'), state('journals'), state('aside')]).toEqual([['aside', 'journals'], [], []])
})

const otherDisk = fs.existsSync('/dev/shm') && fs.statSync('/dev/shm').dev !== fs.statSync('/tmp').dev
test.skipIf(!otherDisk)('an original on another file system waits there, out of the room’s sight', async () => {
  const { start } = user()
  const disk = fs.mkdtempSync('/dev/shm/qt-')
  onTestFinished(() => fs.rmSync(disk, { recursive: true }))
  writeFiles(disk, { config: 'mine' })
  const before = stateOf(disk)
  const swap = { [join(disk, 'config')]: 'one' }
  await expect(start(swap, { visible: [disk] }).ready).rejects.toThrow(`and the room can see ${disk}. Narrow`)
  const { cleanup, ready } = start(swap)
  expect(read((await ready).setAside[0], 'original')).toBe('mine')
  await cleanup.run()
  expect(stateOf(disk)).toEqual(before)
})

test('a set-aside file that the room could reach refuses the room, through a link too', async () => {
  const { home, start } = user({ config: 'mine' })
  const link = join(folder(), 'link')
  fs.symlinkSync(home, link)
  await expect(start({ '~/config': 'one' }, { visible: [link] }).ready).rejects.toMatchObject({ code: 'bad-swap' })
  expect(read(home, 'config')).toBe('mine')
})

test('whichever write fails while swapping, everything is put back', async () => {
  const { home, start, state } = user({ a: 'mine a', b: 'mine b' })
  const before = stateOf(home)
  let failures = 0
  for (let failed = true; failed; failures++) {
    let calls = 0
    fault.at = (_call, paths) => {
      if (paths.includes(home) && calls++ === failures) throw diskFull()
    }
    const { cleanup, ready } = start({ '~/a': 'one', '~/new/c': 'dir', '~/b': 'two' })
    failed = await ready.then(
      () => false,
      (error) => (expect(error.message).toContain('no space left'), true),
    )
    if (failed) expect(stateOf(home)).toEqual(before)
    fault.at = () => {}
    expect(await cleanup.run()).toEqual([])
    expect(stateOf(home)).toEqual(before)
  }
  expect(failures).toBeGreaterThan(20)
  expect(state('journals')).toEqual([])
})

test('a file that cannot be put back keeps its journal, and holds up no other', async () => {
  const { home, start } = user({ a: 'mine a', b: 'mine b' })
  const before = stateOf(home)
  const { cleanup, ready } = start({ '~/a': 'one', '~/b': 'two' })
  await ready
  fault.at = (call, paths) => {
    if (call === 'rename' && paths.endsWith(`original ${home}/b`)) throw diskFull()
  }
  expect(await cleanup.run()).toEqual([expect.stringContaining('Mend the cause and run `quality-loop restore`')])
  expect(read(home, 'a')).toBe('mine a')
  await expect(restoreAll()).rejects.toThrow(`Not put back:\n${home}/b (set aside in `)
  fault.at = () => {}
  expect(await restoreAll()).toContain(`Put ${home}/b back as it was before an interrupted run.`)
  expect(stateOf(home)).toEqual(before)
})

test('rooms that want the same file, or its folder, take turns, and others do not wait', async () => {
  const { home, start } = user({ 'd/a': 'mine', other: 'mine' })
  const before = stateOf(home)
  const apart = start({ '~/other': 'two' })
  await apart.ready
  const wants = [
    [{ '~/d/a': 'one' }, 'one'],
    [{ '~/d/a': 'two' }, 'two'],
    [{ '~/d': 'dir' }, 'fixture a'],
  ] as const
  let inside = 0
  await Promise.all(
    [...wants, ...wants].map(async ([swap, text]) => {
      const { cleanup, ready } = start(swap)
      await ready
      expect(++inside).toBe(1)
      expect(await restoreAll()).toEqual([])
      expect(read(home, 'd/a')).toBe(text)
      inside--
      await cleanup.run()
    }),
  )
  await apart.cleanup.run()
  expect(stateOf(home)).toEqual(before)
})

test('a room that is waiting can be cancelled, by its signal or its clean-up', async () => {
  const { home, start } = user({ a: 'mine' })
  const first = start({ '~/a': 'one' })
  await first.ready
  const stop = new AbortController()
  const [second, third] = [start({ '~/a': 'two' }, { signal: stop.signal }), start({ '~/a': 'two' })]
  const ends = Promise.allSettled([second.ready, third.ready])
  stop.abort()
  await third.cleanup.run()
  expect(await ends).toMatchObject([{ status: 'rejected' }, { status: 'rejected' }])
  expect(read(home, 'a')).toBe('one')
  await first.cleanup.run()
  expect(read(home, 'a')).toBe('mine')
})

test('what was done to a stand-in is masked evidence, and is kept whole and named', async () => {
  const { home, start } = user({ 'd/a': 'mine a', 'd/b': 'mine b' })
  const before = stateOf(home)
  const { cleanup, recordDir, ready } = start({ '~/d': 'dir' })
  const swapped = await ready
  writeFiles(home, { 'd/a': 'hunter2-secret' })
  fs.rmSync(join(home, 'd/b'))
  const [a, b] = await swapped.collect()
  expect(b).toMatchObject({ path: `${home}/d/b`, change: 'deleted' })
  expect(read(recordDir, a.saved)).toBe('[masked:TOKEN]')
  await cleanup.run()
  expect(stateOf(home)).toEqual(before)
  const [, kept] = /That version is kept at (.*)\.$/m.exec(read(recordDir, 'kept.txt'))
  expect(kept).toContain(a.note.replace('this version is kept in ', ''))
  expect(read(kept, 'a')).toBe('hunter2-secret')
})

test('the original survives a product that removes its whole folder', async () => {
  const { home, start } = user({ 'd/a': 'mine' })
  const { cleanup, ready } = start({ '~/d/a': 'one' })
  await ready
  fs.rmSync(join(home, 'd'), { recursive: true })
  expect(await cleanup.run()).toEqual([])
  expect(read(home, 'd/a')).toBe('mine')
})

test('an empty swap, and a restore with nothing to do, write nothing', async () => {
  const { home, start } = user()
  expect((await start({}).ready).setAside).toEqual([])
  expect(await restoreAll()).toEqual([])
  expect(fs.readdirSync(home)).toEqual([])
})
