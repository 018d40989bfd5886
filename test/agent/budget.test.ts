import { setImmediate as tick } from 'node:timers/promises'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { Budget } from '../../src/agent/budget.ts'

const CALL = 0.01

/** Rooms that each make `calls` calls in step, and then one for the review. Gives how many got to the end. */
async function play(budget: Budget, rooms: number, calls: number) {
  const room = async () => {
    const account = await budget.open({ reviewed: true })
    let paused = false
    account.pauseWith((now) => (paused = now))
    try {
      for (let call = 0; call <= calls; call++) {
        if (call === calls) account.beginReview()
        await tick()
        await tick()
        while (paused && call < calls && !account.signal.aborted) await tick()
        account.signal.throwIfAborted()
        account.spend(CALL)
      }
    } finally {
      account.close()
    }
  }
  const ends = await Promise.allSettled(Array.from({ length: rooms }, room))
  return ends.filter(({ status }) => status === 'fulfilled').length
}

const shape = [fc.integer({ min: 1, max: 16 }), fc.integer({ min: 1, max: 30 })] as const

test('it overshoots by at most one call for each room', async () => {
  const holds = async (rooms, calls, limit) => {
    const budget = new Budget(limit * CALL)
    await play(budget, rooms, calls)
    expect(budget.spentUsd).toBeLessThanOrEqual((limit + rooms) * CALL + 1e-9)
  }
  await fc.assert(fc.asyncProperty(...shape, fc.integer({ min: 1, max: 300 }), holds), { seed: 1 })
})

test('it buys something when it covers two whole rooms, however many there are', async () => {
  const holds = async (rooms, calls, spare) =>
    (await play(new Budget((2 * (calls + 2) + spare) * CALL), rooms, calls)) > 0
  await fc.assert(fc.asyncProperty(...shape, fc.nat(200), holds), { seed: 2, numRuns: 300 })
})

test('it stops nobody when there is enough for all', async () => {
  const holds = async (rooms, calls) =>
    (await play(new Budget((rooms * (calls + 1) + 3) * CALL), rooms, calls)) === rooms
  await fc.assert(fc.asyncProperty(...shape, holds), { seed: 3, numRuns: 300 })
})

test('a dear room that never ends does not take a cheap one with it', async () => {
  const budget = new Budget(2)
  const [dear, cheap] = [await budget.open({ reviewed: true }), await budget.open({ reviewed: true })]
  cheap.spend(CALL)
  while (!dear.signal.aborted) await tick(dear.spend(0.42))
  expect(cheap.signal.aborted).toBe(false)
})
