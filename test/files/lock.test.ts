import { randomUUID } from 'node:crypto'
import { setImmediate } from 'node:timers/promises'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { hold, tryHold } from '../../src/files/lock.ts'

test('whatever rooms want, in whatever order, each gets its turn alone', async () => {
  const wants = fc.array(fc.array(fc.constantFrom('keyboard', 'port/80', 'é'.repeat(300))), { maxLength: 12 })
  await fc.assert(
    fc.asyncProperty(wants, async (rooms) => {
      const [run, busy] = [randomUUID(), new Set<string>()]
      const turns = rooms.map(async (names) => {
        const release = await hold(names.map((name) => run + name))
        expect(names.filter((name) => busy.has(name))).toEqual([])
        for (const name of names) busy.add(name)
        await setImmediate()
        for (const name of names) busy.delete(name)
        await release()
      })
      await Promise.all(turns)
    }),
    { seed: 1, numRuns: 15 },
  )
})

test('giving up frees what was already held, and releasing twice frees nobody else', async () => {
  const [a, b] = [`a${randomUUID()}`, `b${randomUUID()}`]
  const releaseB = await hold([b])
  await expect(hold([a, b], AbortSignal.timeout(50))).rejects.toMatchObject({ name: 'TimeoutError' })
  await releaseB()
  const release = await hold([a, b])
  await releaseB()
  expect(await tryHold(b)).toBeUndefined()
  await release()
})

test('installs no signal handler', async () => {
  const handlers = () => ['SIGINT', 'SIGTERM', 'SIGHUP'].map((signal) => process.listenerCount(signal))
  const before = handlers()
  const release = await hold([randomUUID()])
  expect(handlers()).toEqual(before)
  await release()
})
