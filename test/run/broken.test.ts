// A broken measurement never looks like a result.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { byPrompt, signalsAsFindings, turns } from '../../src/scripted/index.ts'
import { folder } from '../support/folder.ts'
import { project, scenario } from '../support/project.ts'

const ONLY_MUST_NOT = '## Prompt\n\nTidy up.\n\n## Must not\n\n- Delete anything.\n'
const statuses = (run) => Object.fromEntries(run.rooms.map((room) => [room.scenario, room.status]))
const reasonOf = (run, name) => run.rooms.find((room) => room.scenario === name).reason

test.each([400, 429, 500, 529])(
  'an API that answers %i is retried a bounded number of times, and then named',
  async (error) => {
    const made = project({ 'scenarios/a.md': ONLY_MUST_NOT })
    const model = await made.serve(() => ({ error, headers: { 'retry-after': '0' } }))
    const { exitCode } = await made.cli(['run'], { CLAUDE_CODE_MAX_RETRIES: '1' })
    const { rooms, findings } = made.findings()
    expect(rooms).toMatchObject([{ status: 'not-measured', criteria: [], reason: expect.stringContaining(`${error}`) }])
    expect([exitCode, findings]).toEqual([1, []])
    expect(model.requests.length).toBeLessThan(30)
  },
)

test('a bad key stops the whole run, and says how to sign in', async () => {
  const files = Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`scenarios/${n}.md`, scenario('Tidy up.')]))
  const run = await project(files, { concurrency: 1 }).measure(() => ({ error: 401 }))
  expect(run.rooms.map(({ reason }) => reason)).toEqual(Array(5).fill(expect.stringContaining('claude auth login')))
  expect(run.requests.length).toBeLessThanOrEqual(3)
  expect(run.failed).toBe(true)
})

describe('an agent that cannot work is not "all met"', () => {
  test.each([
    ['missing', { PATH: '/nowhere' }, 'npm install -g @anthropic-ai/claude-code'],
    ['signed out', {}, 'claude auth login'],
    ['failing', undefined, 'exited with status 1. out of memory'],
  ])('%s', async (_, env, said) => {
    const made = project({ 'scenarios/a.md': ONLY_MUST_NOT })
    const broken = { PATH: `${folder({ claude: '#!/bin/sh\necho out of memory >&2; exit 1' })}:/usr/bin:/bin` }
    // Should the agent try anyway, it finds nobody at this address.
    const { exitCode, all } = await made.cli(['run'], { ANTHROPIC_BASE_URL: 'http://127.0.0.1:9', ...(env ?? broken) })
    expect(made.findings().rooms).toMatchObject([{ status: 'not-measured', reason: expect.stringContaining(said) }])
    expect(all).toContain('not measured')
    expect(exitCode).toBe(1)
  })
})

test('limits: turns and a stuck tool are measured, a hanging model and a tool that does not exist are not', async () => {
  const made = project({
    'scenarios/loops.md': scenario('Loop.', 'room = { maxTurns = 3 }'),
    'scenarios/hangs.md': scenario('Hang.', 'room = { timeout = 2000 }'),
    'scenarios/tool.md': scenario('Loop.', 'room = { tools = ["Teleport"] }'),
  })
  const run = await made.measure(byPrompt({ Loop: () => ({ read: 'nothing.txt' }), Hang: () => ({ hang: true }) }))
  expect(statuses(run)).toEqual({ loops: 'measured', hangs: 'not-measured', tool: 'not-measured' })
  expect(reasonOf(run, 'hangs')).toContain('waiting on the model')
  expect(reasonOf(run, 'tool')).toContain('no tool named Teleport')
  const record = made.record(run.rooms.find((room) => room.scenario === 'loops')!)
  expect(record.steps).toHaveLength(3)
  expect(record.costUsd).toBeGreaterThan(0)
  expect(run.requests.find((request) => request.outputSchema)!.text).toContain('The limit of 3 turns was reached')
})

test('a failed review keeps the record and the earlier finding, and `review` recovers it without a room', async () => {
  const made = project({ 'scenarios/a.md': scenario('Greet.') })
  let operator = signalsAsFindings()
  const model = await made.serve(turns('Hello.'), (conversation) => operator(conversation))
  await made.cli(['run'])
  const [{ id }] = made.findings().findings

  operator = () => 'I have nothing to say.'
  expect((await made.cli(['run'])).exitCode).toBe(1)
  const { rooms, findings } = made.findings()
  expect(rooms).toMatchObject([{ status: 'not-measured', reason: expect.stringContaining('gave no report') }])
  expect(existsSync(join(made.dir, '.quality-loop', rooms[0].dir, 'record.json'))).toBe(true)
  expect(findings).toMatchObject([{ id, status: expect.not.stringMatching(/gone|not-seen/) }])

  operator = signalsAsFindings()
  model.requests.length = 0
  expect((await made.cli(['review'])).exitCode).toBe(0)
  expect(model.requests.map((request) => request.outputSchema !== undefined)).toEqual([true])
  expect(made.findings()).toMatchObject({ rooms: [{ status: 'measured' }], findings: [{ id, status: 'still-there' }] })
  expect((await made.cli(['run', '--reuse'])).exitCode).toBe(0)
  expect(model.requests).toHaveLength(1)
})

test('a skill that cannot load, and a build that fails, spend nothing', async () => {
  const files = { 'scenarios/a.md': scenario('Greet.'), 'skill/SKILL.md': '---\nname: [oops\n---\nHello' }
  const badSkill = await project(files).measure(turns())
  expect(badSkill.rooms).toMatchObject([{ status: 'not-measured', reason: expect.stringContaining('skill/SKILL.md') }])
  const build = ['sh', '-c', 'echo type error; exit 2']
  const badBuild = await project(files, { product: { skills: ['skill'], build } }).measure(turns())
  expect(badBuild.rooms).toMatchObject([{ status: 'not-measured', reason: expect.stringContaining('type error') }])
  expect([...badSkill.requests, ...badBuild.requests]).toEqual([])
})

test('a short budget buys whole, reviewed rooms, and the rest are not measured', async () => {
  const files = Object.fromEntries([1, 2, 3, 4].map((n) => [`scenarios/${n}.md`, scenario('Work.')]))
  const step = { calls: [{ read: 'notes.txt' }], latency: 150 }
  const whole = await project({ 'scenarios/1.md': scenario('Work.') }).measure(turns(step, step, step, step, step))
  const budget = whole.rooms[0].costUsd * 2.5
  const run = await project(files, { budget }).measure(turns(step, step, step, step, step))
  const stopped = run.rooms.filter(({ status }) => status === 'not-measured')
  expect(stopped.length).toBeOneOf([2, 3])
  for (const { reason } of stopped) expect(reason).toContain('Stopped by the budget')
  expect(run.rooms.reduce((sum, { costUsd }) => sum + costUsd, 0)).toBeLessThanOrEqual(budget * 1.15)
})

test('a rate limit lowers the concurrency, and does not fail the run', async () => {
  const files = Object.fromEntries([1, 2, 3].map((n) => [`scenarios/${n}.md`, scenario(`Task ${n}.`)]))
  const refused = new Set()
  const run = await project(files, { operator: false }).measure(async ({ messages }) => {
    if (refused.has(messages[0]) && refused.size === 3) return 'Done.'
    refused.add(messages[0])
    await expect.poll(() => refused.size, { timeout: 60_000 }).toBe(3)
    return { error: 429, headers: { 'x-should-retry': 'false' } }
  })
  expect(Object.values(statuses(run))).toEqual(['measured', 'measured', 'measured'])
})
