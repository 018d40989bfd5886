import { describe, expect, test } from 'vitest'
import type { Agent } from '../../src/index.ts'
import { turns, type Script } from '../../src/scripted/index.ts'
import { commitAll, FIXED, git, SUM } from '../fix/support.ts'
import { hasSandbox } from '../support/machine.ts'
import { project, scenario, toyProject } from '../support/project.ts'

describe.skipIf(!hasSandbox)('the toy', () => {
  async function measured(room: string, operator: string) {
    const toy = toyProject({ room: { agent: room }, operator: { agent: operator } })
    const { exitCode, all } = await toy.vitest()
    expect(exitCode, all).toBe(0)
    const { findings, rooms, scripted } = toy.findings()
    expect(rooms.map(({ agent }) => agent)).toEqual([room, room])
    return {
      scripted,
      findings: findings.map(({ id, severity, kind, where, verified, by }) => ({
        id,
        severity,
        kind,
        where,
        verified,
        by,
      })),
      rooms: rooms.map(({ status, reaches, criteria, used }) => [
        status,
        reaches,
        criteria.map(({ result }) => result),
        used,
      ]),
    }
  }

  test('gives the same findings through every agent, with roles mixed', async () => {
    const expected = await measured('claude', 'codex')
    expect(expected.findings.length).toBeGreaterThan(1)
    expect(await measured('codex', 'builtin')).toEqual(expected)
    expect(await measured('builtin', 'claude')).toEqual(expected)
  })
})

test.skipIf(!hasSandbox).each(['codex', 'builtin'])('%s builds a fix and verifies it', async (agent) => {
  const made = project({
    ...SUM,
    'scenarios/a.md': scenario('Greet Dana.'),
    'TASK.md': '# Make sum add\n',
    '.gitignore': 'node_modules\n',
  })
  commitAll(made.dir)
  const builder = turns({ write: 'sum.js', text: FIXED }, { report: { status: 'done', summary: 'Fixed the sign.' } })
  const verifier = turns(
    { shell: 'echo > sum.js' },
    { mcp: 'gates', tool: 'run_gates' },
    { read: 'sum.js' },
    ({ last }) => ({
      report: { verdict: last.includes('a + b') ? 'accept' : 'reject', reasons: [last] },
    }),
  )
  const script: Script = (heard) => (heard.outputSchema?.properties?.verdict ? verifier : builder)(heard)
  await made.serve(script)
  const { stdout, all } = await made.cli([
    'fix',
    '--task',
    'TASK.md',
    '--gate',
    'node --test',
    '--steps',
    '1',
    '--auto',
    '--json',
    '--max-iterations=1',
    '--agent',
    agent,
  ])
  const result = JSON.parse(stdout)
  expect(result.outcome, all).toBe('complete')
  expect(git(made.dir, 'show', `${result.branch}:sum.js`)).toBe(FIXED.trim())
})

test("a user's own agent works a room", async () => {
  const agent: Agent = {
    name: 'parrot',
    locate: async () => ({ version: '1' }),
    start: async ({ onEvent }) => ({
      async send(message) {
        onEvent({ type: 'call', id: 'a', kind: 'skill', tool: 'open', target: 'greeter', input: {} })
        onEvent({ type: 'result', id: 'a', outcome: 'ok', output: 'Say hello by name.' })
        onEvent({ type: 'cost', totalUsd: 0.25 })
        return { status: 'finished', reply: message }
      },
      close: async () => {},
    }),
  }
  const made = project({ 'scenarios/a.md': scenario('Greet Dana.') })
  const { rooms } = await made.measure(turns(), undefined, { room: { agent }, operator: false })
  expect(rooms).toMatchObject([{ status: 'measured', agent: 'parrot', costUsd: 0.25, used: { skills: ['greeter'] } }])
  expect(made.record(rooms[0]).reply).toBe('Greet Dana.')
})

test('a model with no price is held to a cap on tokens, and the report says so', async () => {
  const made = project({ 'scenarios/a.md': scenario('Greet Dana.') })
  const endless = () => ({ calls: [{ skill: 'greeter' }], usage: { input: 10_000, output: 0 } })
  const room = { agent: 'builtin', model: 'ollama/small' }
  const { rooms, requests } = await made.measure(endless, undefined, { room, operator: false, budget: 1 })
  expect(rooms).toMatchObject([{ status: 'not-measured', reason: expect.stringContaining('budget') }])
  expect(requests.length).toBeLessThan(13)
  expect(made.read('.quality-loop/FINDINGS.md')).toContain('No price is known for small')
})
