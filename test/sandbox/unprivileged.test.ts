// The contract again, as an ordinary user. This file has a process of its own, which gives up root for good.
import { spawnSync } from 'node:child_process'
import 'proxy-chain'
import { beforeAll, describe, expect, test } from 'vitest'
import { packageFile } from '../../src/base/paths.ts'
import { confines, runsCommands } from './contract.ts'
import { limits, named, open } from './support.ts'

const NOBODY = 65534
const reach = [
  '--unshare-all',
  '--ro-bind',
  '/',
  '/',
  'test',
  '-r',
  packageFile('package.json'),
  '-a',
  '-x',
  process.execPath,
]
const canRun =
  process.getuid?.() === 0 && spawnSync('bwrap', reach, { uid: NOBODY, gid: NOBODY, cwd: '/' }).status === 0

describe.skipIf(!canRun)('bubblewrap as an ordinary user', () => {
  beforeAll(() => {
    process.setgroups!([])
    process.setgid!(NOBODY)
    process.setuid!(NOBODY)
  })

  test('is not root, and so has its processes counted', async () => {
    const { sh, enclosure } = await open(await named('bubblewrap')())
    expect(await sh('id -u')).toBe(`${NOBODY}\n`)
    expect(enclosure.limits.processes).toBe(limits.processes)
  })

  test("a neighbour's processes are counted apart", async () => {
    const sandbox = await named('bubblewrap')({ processes: 32 })
    const one = await open(sandbox)
    const two = await open(sandbox, { neighbour: one.enclosure })
    const forks = `perl -e 'for (1 .. 40) { (fork // last) ? $n++ : (close STDOUT, close STDERR, sleep(900), exit) } print $n'`
    await one.enclosure.warmUp()
    for (const { sh } of [two, one]) expect(Number(await sh(forks))).toSatisfy((count) => count > 20 && count < 32)
  })
  runsCommands(named('bubblewrap'))
  confines(named('bubblewrap'))
})
