import fc from 'fast-check'
import { quote } from 'shell-quote'
import { expect, test } from 'vitest'
import { readShell } from '../../src/record/commands.ts'

const read = async (line: string) =>
  (await readShell(line, new Map([['HOME', '/h']]))).invocations
    .filter(({ words }) => words.length > 0)
    .map(({ cwd, words }) => `${cwd}: ${words.join('|')}`)

test.each([
  ['A=1 timeout 5 env B=2 greet "a b" | wc', ['.: greet|a b', '.: wc']],
  ['d=~/x; cat "$d/y" ${HOME} $unknown', ['.: cat|/h/x/y|/h|$unknown']],
  ['(cd /a; ls); cd b && ls; cd -; ls', ['.: cd|/a', '/a: ls', '.: cd|b', 'b: ls', 'b: cd|-', '.: ls']],
  ['for f in a b; do cat $f; done', ['.: cat|a', '.: cat|b']],
  ["bash -lc 'greet $(whoami)'", ['.: bash|-lc|greet $(whoami)', '.: whoami', '.: greet|$(whoami)']],
  ['command -v greet', ['.: command|-v|greet']],
])('%s', async (line, expected) => {
  expect(await read(line)).toEqual(expected)
})

test('keeps redirections and here-documents apart from the words', async () => {
  const { invocations } = await readShell('sort < in > out 2>&1 <<END\ntext\nEND')
  expect(invocations).toEqual([{ words: ['sort'], cwd: '.', reads: ['in'], writes: ['out'], stdin: 'text\n' }])
})

test('a line that calls itself, or nests its loops, is still read quickly', async () => {
  const loops = `${'for i in 1 2 3 4 5 6 7 8 9; do '.repeat(12)}ls${'; done'.repeat(12)}`
  expect((await readShell(`a='eval $a'; eval $a`)).invocations.length).toBeLessThan(2000)
  expect((await readShell(loops)).invocations.length).toBeLessThan(2000)
})

test('any quoted words come back as they were', async () => {
  const word = fc.string({ minLength: 1 }).filter((text) => !/[~!]/.test(text))
  await fc.assert(
    fc.asyncProperty(fc.array(word), async (words) => {
      expect((await readShell(`cat ${quote(words)}`)).invocations.at(-1)?.words).toEqual(['cat', ...words])
    }),
    { seed: 1 },
  )
})
