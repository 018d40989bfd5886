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
  runsCommands(named('bubblewrap'))
  confines(named('bubblewrap'))
})
