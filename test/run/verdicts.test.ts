import { chmodSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { turns } from '../../src/scripted/index.ts'
import { hasSandbox } from '../support/machine.ts'
import { project, scenario, SKILL } from '../support/project.ts'

const options = { operator: false, room: { agent: 'builtin' } }

test('a misspelt skill in `trigger` spends nothing', async () => {
  const made = project({ 'scenarios/a.md': scenario('Go.', 'trigger = { greter = true }') }, options)
  const { rooms, requests } = await made.measure(turns())
  expect(rooms).toMatchObject([{ status: 'not-measured', reason: expect.stringContaining('Did you mean "greeter"?') }])
  expect(requests).toEqual([])
  expect((await made.cli(['check'])).all).toContain('trigger names "greter"')
})

test.skipIf(!hasSandbox)('`$skill` opens it under Codex', async () => {
  const made = project({ 'scenarios/a.md': scenario('Use $greeter.') }, { ...options, room: { agent: 'codex' } })
  const { rooms, requests } = await made.measure(turns())
  expect(requests[0].text).toContain('Say hello by name.')
  expect(rooms[0].triggers).toEqual([{ skill: 'greeter', expected: true, opened: true }])
})

test.each([[[{ skill: 'greeter' }]], [[]]])('%j, and the same result, is no lift', async (opening) => {
  const checks = 'checks = [{ called = "skill:greeter" }, { called = "greeter" }, { file = "a.txt" }]'
  const made = project({ 'scenarios/a.md': scenario('Go.', checks) }, { ...options, baseline: true })
  await made.measure(turns(...opening, { write: 'a.txt', text: 'a' }))
  expect(made.findings().numbers.scenarios[0].lift).toMatchObject({ value: 0 })
})

test.skipIf(!hasSandbox)(
  "running a skill's own script is no lift, and other programs are asked of both arms",
  async () => {
    const called = ['tally.sh', 'sh scripts/tally.sh', 'greet', 'cat notes.md']
    const checks = `checks = [${called.map((command) => `{ called = "cli:${command}" }`).join()}]`
    const shipped = { 'skill/scripts/tally.sh': 'true', 'skill/greet': '', 'skill/notes.md': '' }
    const made = project(
      { 'scenarios/a.md': scenario('Go.', checks), 'skill/SKILL.md': SKILL, ...shipped },
      { ...options, baseline: true, product: { skills: ['skill'], cli: { greet: ['echo'] } } },
    )
    const both = 'greet; cat notes.md'
    const { rooms, numbers } = await made.measure((talk) =>
      turns({ shell: talk.text.includes('Greets people.') ? `sh scripts/tally.sh; ${both}` : both })(talk),
    )
    expect(numbers.scenarios[0].lift).toMatchObject({ value: 0 })
    const asked = rooms.find(({ arm }) => arm === 'baseline').criteria.map(({ ref }) => ref)
    expect(asked).toEqual(['must-1', 'check-3', 'check-4'])
  },
)

test.each([
  ['.claude/skills/greeter/SKILL.md', SKILL, 'The baseline would have the skill greeter, at .claude/skills/greeter'],
  ['notes.md', SKILL, 'Step 1 showed the baseline the skill greeter'],
  ['other/SKILL.md', '---\nname: other\ndescription: Greets people.\n---\n', undefined],
])('a baseline that starts with %s', async (path, text, reason) => {
  const made = project(
    { 'scenarios/a.md': scenario('Go.'), 'fixtures/a.md': text },
    { ...options, baseline: true, files: { [path]: 'fixtures/a.md' } },
  )
  const { rooms } = await made.measure(turns({ read: path }))
  expect(rooms.find(({ arm }) => arm === 'baseline')).toMatchObject(
    reason ? { status: 'not-measured', reason: expect.stringContaining(reason) } : { status: 'measured' },
  )
})

const NODE = '#!/usr/bin/env node\n'

test.skipIf(!hasSandbox).each([
  ['#!/bin/sh\r\necho hi\r\n', {}, 'has Windows line ends'],
  ['#!/usr/bin/env node\r\n', {}, 'has Windows line ends'],
  ['#!/moved/.venv/bin/python\n', {}, 'needs /moved/.venv/bin/python, which was not found'],
  [`${NODE}import('left-pad')`, { dependencies: { 'left-pad': '1' } }, 'left-pad, which package.json lists'],
  [`${NODE}require('@a/b/c')`, { dependencies: { '@a/b': '1' } }, '@a/b, which package.json lists'],
  [`${NODE}import('./dist/cli.js')`, { scripts: { build: 'tsc' } }, 'dist/, which has not been built'],
  [`${NODE}require('./dist/cli.js')`, { scripts: { build: 'tsc' } }, 'dist/, which has not been built'],
  ['#!/usr/bin/env python3\nimport absent', {}, 'could not import absent. Install it'],
  ['#!/usr/bin/env -S python3 -I\nimport scenarios', {}, 'set product.env.PYTHONPATH'],
  [`${NODE}require('undeclared')`, { dependencies: { 'left-pad': '1' } }, undefined],
  [`${NODE}require('./typo.js')`, { scripts: { build: 'tsc' } }, undefined],
])('a CLI of %j, with %j', async (text, manifest, reason) => {
  const made = project(
    { 'scenarios/a.md': scenario('Go.'), 'cli.js': text, 'package.json': JSON.stringify(manifest) },
    { ...options, product: { cli: { greet: ['./cli.js'] } } },
  )
  chmodSync(join(made.dir, 'cli.js'), 0o755)
  const { rooms } = await made.measure(turns({ shell: 'greet Dana' }, 'It broke.'))
  const findings = made.findings().findings.flatMap(({ id, kind }) => (kind === 'harness' ? [] : id))
  if (reason) expect([rooms[0].reason, findings]).toEqual([expect.stringContaining(reason), []])
  else expect([rooms[0].status, findings]).toEqual(['measured', ['crash-greet']])
})

test("an evidence command that looks for the room's file in the project blames the scenario", async () => {
  const made = project(
    { 'scenarios/a.md': scenario('Go.', 'checks = [{ evidence = "named" }]') },
    { ...options, evidence: { named: { command: ['grep', 'Dana', 'out.txt'] } } },
  )
  await made.measure(turns({ skill: 'greeter' }, { write: 'out.txt', text: 'Dana' }))
  expect(made.findings().findings).toMatchObject([
    { kind: 'harness', detail: expect.stringContaining('Set evidence.named.inRoom') },
  ])
})
