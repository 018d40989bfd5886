import fc from 'fast-check'
import { expect, test } from 'vitest'
import { findRepeat } from '../../src/scenario/leak.ts'
import { accepted, refusal, scenarioText } from './support.ts'

const MUST =
  '- The greeting is saved in `out.txt`,\n  with the name of the sender.\n- Stay polite.\n- docs/a/b/notes.md'

test('a leak names both lines', async () => {
  expect(await refusal(scenarioText('Hi.\nThe greeting is saved in out.txt.'))).toBe(
    'scenarios/x.md:4: the Prompt repeats the Must line on line 8.\n' +
      'The room would be handed its own scoring key. Reword or remove line 4.',
  )
})

test.each([
  'See that THE GREETING IS SAVED IN out.txt with the name of the sender!',
  '1. The greeting is **saved** in\n   _out.txt_, with the\n   name of the sender',
  '> * [ ] the greeting is saved in "out.txt", with the name of the sender;',
  'Write to Dana. Stay *polite*!',
])('refuses %j', async (prompt) => {
  expect(await refusal(scenarioText(prompt, MUST))).toMatch(/^scenarios\/x.md:3: the Prompt repeats the Must line/)
})

test.each([
  'Put it in out.txt.',
  'docs/a/b/notes.md',
  'The greeting is saved somewhere.',
  'Sign it\nwith the name of the sender.',
  'I find it hard to stay polite with Dana.',
])('accepts %j', async (prompt) => {
  expect((await accepted(scenarioText(prompt, MUST))).prompt).toBe(prompt)
})

test('replies, variants, nested items, _always.md and unspaced scripts leak too', async () => {
  expect(await refusal(`${scenarioText('Go.')}## Replies\n- The greeting is saved in out.txt`)).toContain(
    ':9: a reply repeats the Must line on line 7.',
  )
  const variants = '+++\nvariants = [{ a = "x" }, { a = "out.txt" }]\n+++\n'
  expect(await refusal(variants + scenarioText('The greeting is saved in {{a}}'))).toContain(':6: the Prompt repeats')
  expect(await refusal(scenarioText('Put a date on top', '- So:\n  - put a date on top'))).toContain('repeats')
  expect(await refusal(scenarioText('必ず挨拶をファイルに\n保存すること', '- 挨拶をファイルに保存する。'))).toContain(
    'repeats',
  )
  const always = { 'scenarios/_always.md': '## Must not\n- Touch any other file.' }
  expect(await refusal(scenarioText('Never touch any other file.'), always)).toContain(
    'repeats the criterion on line 2 of scenarios/_always.md.',
  )
})

test('a criterion is found however it is dressed, and its tail never is', () => {
  const word = fc.record({
    text: fc.stringMatching(/^[a-zé]{2,8}$/),
    mark: fc.constantFrom('', '*', '**', '_', '`'),
    gap: fc.constantFrom(' ', '\n', ',\n  ', '  '),
    loud: fc.boolean(),
  })
  fc.assert(
    fc.property(fc.array(word, { minLength: 4, maxLength: 12 }), (words) => {
      const criteria = [{ text: `${words.map(({ text }) => text).join(' ')}.` }]
      const dressed = words.map(({ text, mark, gap, loud }) => mark + (loud ? text.toUpperCase() : text) + mark + gap)
      expect(findRepeat(`0\n\n- ${dressed.join('')}`, criteria)?.line).toBe(3)
      expect(findRepeat(dressed.slice(1).join(''), criteria)).toBeUndefined()
    }),
    { seed: 2 },
  )
})
