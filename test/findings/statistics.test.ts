import fc from 'fast-check'
import { expect, test } from 'vitest'
import { cleanRoomsNeeded, difference, isUnclear, rate } from '../../src/findings/statistics.ts'
import { room, rooms, seen, sighting } from './fixtures.ts'
import { coverage, seeded, wronglyGone } from './simulation.ts'

/** The chance of each number of hits. */
function oddsOf(size: number, chance: number) {
  const odds = [(1 - chance) ** size]
  for (let hits = 1; hits <= size; hits++)
    odds.push(odds[hits - 1] * ((size - hits + 1) / hits) * (chance / (1 - chance)))
  return odds
}

test('gives the textbook Clopper-Pearson intervals', () => {
  expect(rate(3, 5)).toMatchObject({ low: expect.closeTo(0.1466, 3), high: expect.closeTo(0.9473, 3) })
  expect(rate(0, 10)).toMatchObject({ low: 0, high: expect.closeTo(0.3085, 3) })
  expect(rate(500, 1000)).toMatchObject({ low: expect.closeTo(0.4685, 3), high: expect.closeTo(0.5315, 3) })
})

test('asks for nine clean rooms, and for fewer only after many sightings', () => {
  const cases = [
    [1, 1],
    [2, 2],
    [3, 5],
    [3, 3],
    [5, 5],
    [9, 10],
    [10, 10],
  ]
  expect(cases.map(([hits, of]) => cleanRoomsNeeded(hits, of))).toEqual([9, 9, 9, 7, 5, 4, 3])
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 300 }), fc.nat(300), (hits, misses) => {
      const needed = cleanRoomsNeeded(hits, hits + misses)
      return needed >= 1 && needed <= 9 && cleanRoomsNeeded(hits + 1, hits + misses + 1) <= needed
    }),
    { seed: 1 },
  )
})

test('by exact arithmetic, a fault in 30% to 100% of rooms is called gone at most 5% of the time', () => {
  for (let size = 1; size <= 40; size++) {
    const needed = Array.from({ length: size + 1 }, (_, hits) => cleanRoomsNeeded(hits, size))
    for (let chance = 0.3; chance < 1; chance += 0.01) {
      const wrong = oddsOf(size, chance).reduce(
        (sum, odds, hits) => sum + (hits && odds * (1 - chance) ** needed[hits]),
        0,
      )
      expect(wrong / (1 - (1 - chance) ** size)).toBeLessThanOrEqual(0.05)
    }
  }
})

test.each([[[1]], [[5]], [[1, 1, 1, 1]]])('in simulation too, after runs of %j rooms', (runs) => {
  const random = seeded(7)
  const rarest = wronglyGone(0.3, runs, 4000, random)
  expect(rarest).toBeGreaterThan(0.025)
  expect(rarest).toBeLessThanOrEqual(0.05)
  for (const chance of [0.5, 0.8, 1]) expect(wronglyGone(chance, runs, 500, random)).toBeLessThanOrEqual(0.05)
})

test('the intervals of a rate and of a lift cover the truth 95% of the time', () => {
  const random = seeded(7)
  for (const size of [1, 3, 5, 10, 30]) {
    for (const [chance, baseline] of [
      [0.02, 0.5],
      [0.3, 0.3],
      [0.5, 0.9],
      [0.8, 0.2],
      [0.97, 0.05],
    ]) {
      const covered = coverage(chance, baseline, size, 4000, random)
      expect(Math.min(covered.rate, covered.lift)).toBeGreaterThanOrEqual(0.95)
    }
  }
})

test('by exact arithmetic, so does a lift at any two rates, also with unequal arms', () => {
  const truths = Array.from({ length: 100 }, (_, step) => (step + 0.5) / 100)
  const outcomes = (size: number) => Array.from({ length: size + 1 }, (_, hits) => rate(hits, size))
  for (const [n, m] of [
    [1, 1],
    [1, 3],
    [2, 2],
    [3, 3],
    [4, 5],
    [5, 5],
    [9, 9],
    [10, 20],
  ]) {
    const lifts = outcomes(n).flatMap((a) => outcomes(m).map((b) => ({ a, b, ...difference(a, b) })))
    const covered = truths.flatMap((p) =>
      truths.map((q) => {
        const [P, Q] = [oddsOf(n, p), oddsOf(m, q)]
        return lifts.reduce(
          (sum, { a, b, low, high }) => sum + (low <= p - q && p - q <= high ? P[a.rooms] * Q[b.rooms] : 0),
          0,
        )
      }),
    )
    expect(Math.min(...covered)).toBeGreaterThanOrEqual(0.95)
  }
})

test('more rooms are wanted only while like rooms disagree', () => {
  const once = room()
  expect(isUnclear([once, once])).toBe(true)
  expect(isUnclear(rooms(2))).toBe(false)
  expect(isUnclear([seen(), seen()])).toBe(false)
  expect(isUnclear([seen(), room()])).toBe(true)
  expect(isUnclear([room(), { ...room(), sightings: [sighting({ severity: 'low' })] }])).toBe(false)
  expect(isUnclear([seen(), ...rooms(8)])).toBe(false)
  expect(isUnclear([seen({ model: 'small' }), seen({ model: 'small' }), ...rooms(2)])).toBe(false)
  expect(isUnclear(rooms(2, { status: 'not-measured' }))).toBe(false)
})
