import { chmodSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { afterEach, expect, test, vi } from 'vitest'
import { bubblewrapRemedy } from '../../src/sandbox/bubblewrap.ts'
import { prove } from '../../src/sandbox/canary.ts'
import { chooseSandbox } from '../../src/sandbox/choose.ts'
import { folder } from '../support/folder.ts'
import { hasSandbox } from '../support/machine.ts'
import { project, scenario } from '../support/project.ts'
import { limits, named } from './support.ts'

const onLinux = test.skipIf(process.platform !== 'linux')
let fileMb = 1
// A choice is remembered by its settings.
const choose = (backend: 'auto' | 'bubblewrap' | 'none') =>
  chooseSandbox({ backend, limits: { ...limits, fileMb: fileMb++ } })

afterEach(() => void vi.unstubAllEnvs())

test.skipIf(!hasSandbox)('auto finds bubblewrap and proves it once', async () => {
  const first = await chooseSandbox({ backend: 'auto', limits })
  expect(first).toEqual({ sandbox: expect.objectContaining({ backend: 'bubblewrap' }) })
  expect((await chooseSandbox({ backend: 'bubblewrap', limits })).sandbox).toBe(first.sandbox)
})

onLinux('without bubblewrap, auto says how to get it, asking for it fails, and none misses nothing', async () => {
  vi.stubEnv('PATH', folder())
  const missing = 'bubblewrap is not installed. Run: sudo apt-get install bubblewrap'
  expect(await choose('auto')).toMatchObject({ sandbox: { backend: 'none' }, missing })
  await expect(choose('bubblewrap')).rejects.toMatchObject({ code: 'no-sandbox', message: missing })
  expect(await choose('none')).not.toHaveProperty('missing')
})

onLinux('a bubblewrap that cannot start is refused with its own words and a remedy', async () => {
  vi.stubEnv('PATH', folder({ bwrap: '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1' }))
  expect((await choose('auto')).missing).toMatch(
    /^The bubblewrap sandbox does not work here \(bwrap: setting up uid map: Permission denied\)\. .*ser namespaces/,
  )
})

test('the remedy names the switch that is off', () => {
  const ubuntu = (name: string) => (name === 'kernel.apparmor_restrict_unprivileged_userns' ? '1' : undefined)
  expect(bubblewrapRemedy('bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted', ubuntu)).toBe(
    'User namespaces are switched off. Run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0',
  )
  expect(bubblewrapRemedy('bwrap: Unknown option', ubuntu)).toBeUndefined()
})

test('a backend that lets the canary be read is refused', async () => {
  await expect(prove(await named('none')())).rejects.toThrow('read a file that it must not see')
})

onLinux('a run that is killed while the sandbox proves itself leaves no folder', async () => {
  const made = project({ 'scenarios/a.md': scenario('Task.') })
  const [TMPDIR, bin] = [folder(), folder({ bwrap: '#!/bin/sh\n[ $# = 1 ] || exec /bin/sleep 30\n' })]
  chmodSync(join(bin, 'bwrap'), 0o755)
  const canaries = () => readdirSync(TMPDIR).filter((name) => name.startsWith('canary-'))
  const run = made.vitest([], { TMPDIR, PATH: `${bin}:${made.env.PATH}` })
  await expect
    .poll(() => canaries().flatMap((name) => readdirSync(join(TMPDIR, name))), { timeout: 60_000 })
    .toContain('outside')
  run.kill('SIGKILL')
  await expect.poll(canaries, { timeout: 15_000 }).toEqual([])
})
