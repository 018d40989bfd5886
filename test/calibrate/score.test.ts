import { expect, test } from 'vitest'
import type { Cause } from '../../src/calibrate/labels.ts'
import { mark, total } from '../../src/calibrate/score.ts'
import type { Sighting } from '../../src/findings/schema.ts'

const cause: Cause = {
  type: 'wrong flag',
  kinds: ['skill gap'],
  where: 'skill/SKILL.md:14',
  sources: ['step:3'],
  words: ['--style'],
}
const finding = (over: Partial<Sighting> = {}): Sighting => ({
  id: 'bad-flag',
  severity: 'high',
  kind: 'skill gap',
  title: 'There is no --style',
  evidence: [{ source: 'step:3', quote: 'x' }],
  where: 'skill/SKILL.md:15',
  confirm: '',
  by: 'operator',
  verified: true,
  ...over,
})
const [yes, no, none] = [
  { right: 1, of: 1 },
  { right: 0, of: 1 },
  { right: 0, of: 0 },
]

test('a right finding scores on every measure', () => {
  expect(mark([cause], [finding()]).score).toEqual({
    recall: yes,
    precision: yes,
    kind: yes,
    file: yes,
    line: yes,
    quotes: yes,
    clean: none,
  })
})

test.each<[string, Partial<Sighting>, object]>([
  ['the wrong kind', { kind: 'product' }, { recall: yes, kind: no }],
  ['the wrong line', { where: 'skill/SKILL.md:3' }, { file: yes, line: no }],
  ['the wrong file', { where: 'cli.js:14' }, { recall: yes, file: no, line: no }],
  ['an invented quote', { verified: false }, { quotes: no }],
  ['the right step and another subject', { title: 'It is slow' }, { recall: no, precision: no }],
  ['the right word and no pointer', { where: 'cli.js', evidence: [] }, { recall: no, precision: no }],
])('%s', (_, over, score) => {
  expect(mark([cause], [finding(over)]).score).toMatchObject(score)
})

test('saying it twice costs precision', () => {
  expect(mark([cause], [finding(), finding({ id: 'again' })])).toMatchObject({
    score: { precision: { right: 1, of: 2 } },
    extra: [{ id: 'again' }],
  })
})

test('a clean record counts only when it was reviewed and nothing was found', () => {
  expect(total([[], [finding()], undefined].map((findings) => mark([], findings).score)).clean).toEqual({
    right: 1,
    of: 3,
  })
})
