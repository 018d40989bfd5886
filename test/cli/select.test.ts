import { expect, test } from 'vitest'
import { select } from '../../src/cli/run.ts'

test('a filter is matched within the project, in any case', () => {
  const files = ['greet', 'wave'].map((name) => ({ name, path: `/home/greet/scenarios/${name}.md` }))
  const named = (filter: string) =>
    select({ root: '/home/greet' } as any, files as any, [filter]).map(({ name }) => name)

  expect(named('greet')).toEqual(['greet'])
  expect(named('WAVE')).toEqual(['wave'])
  expect(named('./scenarios/wave.md')).toEqual(['wave'])
  expect(named('/home/greet/scenarios/wave.md')).toEqual(['wave'])
})
