import { afterEach, expect, test, vi } from 'vitest'
import { startInTurn } from '../../src/agent/start-in-turn.ts'
import { STARTS_AT_ONCE as cores } from '../../src/base/cores.ts'

const place = { cwd: '/', env: { PATH: '/usr/bin:/bin' } }
const children = []
const start = (script: string) => startInTurn(['sh', '-c', script], place, (child) => children.push(child))
const fillCores = (script: string) => Promise.all(Array.from({ length: cores }, () => start(script)))

afterEach(async () => {
  vi.useRealTimers()
  for (const child of children) [child.stdout, child.stderr].forEach((stream) => stream.resume())
  await Promise.all(children.splice(0).map((child) => child.stop(0)))
})

test.for([
  ['speaks', () => children[0].stdin.write('hello\n')],
  ['exits', () => children[0].stdin.end()],
  ['stays silent', () => vi.advanceTimersByTime(1000)],
])('an agent waits for a core until another %s', async ([, act]) => {
  vi.useFakeTimers({ toFake: ['setTimeout'] })
  await fillCores('cat')
  const next = start('cat')
  await new Promise(setImmediate)
  expect(children).toHaveLength(cores)
  act()
  expect(await next).toBe(cores + 1)
})

test('a failure to connect is reported, and holds no core', async () => {
  const refuse = () =>
    startInTurn(['true'], place, () => {
      throw new Error('No.')
    })
  for (let n = 0; n <= cores; n++) await expect(refuse()).rejects.toThrow('No.')
})
