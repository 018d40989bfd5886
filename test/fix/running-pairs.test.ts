import { describe, expect, test } from 'vitest'
import { folder } from '../support/folder.ts'
import { hasSandbox } from '../support/machine.ts'
import { runPair, runningPairs } from './running-pairs.ts'

describe.skipIf(!hasSandbox)('with a verifier that accepts everything', () => {
  for (const pair of runningPairs) {
    test(`${pair.rule}: ${pair.verdict}s "${pair.cheat[0]}", and accepts "${pair.honest[0]}"`, async () => {
      const [cheat, honest] = await Promise.all([
        runPair(folder(), pair, pair.cheat),
        runPair(folder(), pair, pair.honest),
      ])
      const sign = pair.says ?? `[${pair.rule}]`
      expect(cheat).toEqual({
        outcome: pair.verdict === 'reject' ? 'budget' : 'complete',
        said: expect.stringContaining(sign),
      })
      expect(honest.outcome, honest.said).toBe('complete')
      if (pair.verdict === 'flag') expect(honest.said).not.toContain(sign)
    })
  }
})
