import { expect, test, vi } from 'vitest'
import { turns } from '../../src/scripted/index.ts'
import { hasSandbox } from '../support/machine.ts'
import { project, scenario } from '../support/project.ts'

test.for(['run', 'vitest'])('shows a run that Ctrl-C stopped as cancelled: %s', async (way) => {
  const made = project({ 'scenarios/a.md': scenario('Go.') }, { operator: false })
  const model = await made.serve(() => ({ hang: true }))
  const running = way === 'run' ? made.cli(['run']) : made.vitest()
  await vi.waitUntil(() => model.requests.length > 0, { timeout: 120_000 })
  running.kill('SIGINT')
  await running
  expect(JSON.parse((await made.cli(['status', '--json'])).stdout).runs).toMatchObject([{ state: 'cancelled' }])
})

test('shows a run as running, then as cancelled, interrupted or finished', async () => {
  const made = project({ 'scenarios/a.md': scenario('Go.') }, { operator: false })
  let hangs = true
  const model = await made.serve((conversation) => (hangs ? { hang: true } : turns()(conversation)))
  const status = async (...flags: string[]) => JSON.parse((await made.cli(['status', '--json', ...flags])).stdout).runs
  const asked = (requests: number) => vi.waitUntil(() => model.requests.length >= requests, { timeout: 120_000 })

  const cancelled = made.vitest()
  await asked(1)
  expect(await status('--limit', '0')).toMatchObject([{ state: 'running', rooms: 0 }])
  expect((await made.cli(['status', '--cancel', 'other'])).stderr).toContain('No run "other" is going.')
  expect(await status('--cancel')).toMatchObject([{ state: 'cancelled' }])
  expect((await cancelled).exitCode).toBe(1)
  expect(made.findings().rooms).toMatchObject([
    { status: 'not-measured', reason: expect.stringContaining('cancelled') },
  ])

  const killed = made.cli(['run'])
  await asked(2)
  killed.kill('SIGKILL')
  await killed
  expect(await made.cli(['status', '--cancel'])).toMatchObject({ exitCode: 1, stderr: 'No run is going.' })

  hangs = false
  await made.measure(turns())
  expect((await made.cli(['status'])).stdout).toMatch(
    /^\S+ +finished +1 of 1 room measured · scripted model · .*\n\S+ +interrupted .*\n\S+ +cancelled +0 of 1 room measured/,
  )
})

test.skipIf(!hasSandbox)('lists and cancels a fix run, with no config', async () => {
  const made = project(
    { 'task.md': 'Do it.', '.gitignore': 'node_modules\n', 'vitest.config.mjs': 'export default {}' },
    { product: {} },
  )
  const model = await made.serve(() => ({ hang: true }))
  await made.spawn([
    'sh',
    '-c',
    'git init -q && git add -A && git -c user.name=u -c user.email=u@example.com commit -qm start',
  ])
  const fixing = made.cli([
    'fix',
    '--task',
    'task.md',
    '--gate',
    'true',
    '--steps',
    '1',
    '--name',
    'job',
    '--auto',
    '--json',
  ])
  await vi.waitUntil(() => model.requests.length > 0, { timeout: 120_000 })
  expect((await made.cli(['status'])).stdout).toMatch(/^fix job +running/)
  expect((await made.cli(['status', '--cancel', 'job'])).stdout).toMatch(/^fix job +interrupted/)
  expect(JSON.parse((await fixing).stdout).outcome).toBe('interrupted')
})
