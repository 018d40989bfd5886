import { join } from 'node:path'
import { expect, test } from 'vitest'
import { isScenarioFile, loadScenarios, type ScenarioFile } from '../../src/scenario/load.ts'
import { project, scenarioText } from './support.ts'

const good = scenarioText('Go.')
const outcome = (file: ScenarioFile) => ('error' in file ? file.error.message : file.scenario.file)

test('finds scenarios and nothing else, and a bad one stops no other', async () => {
  const others = ['README.md', '_draft.md', '_old/a.md', 'fixtures/a.md', 'a.txt', 'style.md', 'data/deep/a.md']
  const config = project(
    {
      ...Object.fromEntries(others.map((path) => [`scenarios/${path}`, 'Text.'])),
      'scenarios/b.md': `+++\nfiles = { data = "scenarios/data" }\n+++\n${good}`,
      'scenarios/a bad one.md': '## Oops',
      'scenarios/sub folder/é [1].md': good,
      'scenarios/sub folder/B.md': good,
    },
    { files: { 'style.md': 'scenarios/style.md' } },
  )
  expect((await loadScenarios(config)).map(outcome)).toEqual([
    expect.stringMatching(/^scenarios\/a bad one.md:1: unknown section "Oops"/),
    'scenarios/b.md',
    'scenarios/sub folder/B.md:1: scenarios/b.md is also named "B", and findings are kept by that name. Rename one of them.',
    'scenarios/sub folder/é [1].md',
  ])
  expect(isScenarioFile(join(config.root, 'MANUAL.md'), config)).toBe(false)
})

test('a missing folder is an error', async () => {
  await expect(loadScenarios(project({}))).rejects.toThrow(
    /There is no folder .*scenarios\. Run "npx quality-loop init"/,
  )
})

test('_always.md applies to its folder and those below', async () => {
  const files = await loadScenarios(
    project({
      'scenarios/_always.md': 'Ask `keys`.\n\n- It loads.\n\n## Must not\n\n- Lie.',
      'scenarios/a.md': good,
      'scenarios/deep/_always.md': '- It is quick.',
      'scenarios/deep/b.md': good,
    }),
  )
  const always = [
    { ref: 'must-1' },
    { ref: 'always-1', text: 'It loads.' },
    { ref: 'always-2', text: 'Must not: Lie.' },
  ]
  expect(files).toMatchObject([
    { scenario: { alwaysNotes: 'Ask `keys`.', criteria: always } },
    { scenario: { criteria: [...always, { ref: 'always-3', text: 'It is quick.' }] } },
  ])
})

const outside = process.env.QUALITY_LOOP_TEST_FILES
test.skipIf(!outside)("another project's scenarios load unchanged", async () => {
  const files = await loadScenarios(project({}, { scenarios: join(outside!, 'real-scenarios') }))
  expect(files.map((file) => ('error' in file ? file.error.message : file.scenario.criteria.length))).toEqual([
    13, 12, 13, 11, 12,
  ])
})
