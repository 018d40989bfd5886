// What small models do. Each must end as an honest status.
import { expect, test } from 'vitest'
import { byPrompt, turns, type Script } from '../../src/scripted/index.ts'
import { project, scenario } from '../support/project.ts'

const role = { agent: 'builtin', model: 'openai-compatible/small' }
const sound = turns({ skill: 'greeter' }, 'Hello, Dana.')

/** One room for each script, which gets the requests whose messages hold its name. */
async function measure(scripts: Record<string, Script>, part: 'room' | 'operator') {
  const made = project(
    Object.fromEntries(Object.keys(scripts).map((name) => [`scenarios/${name}.md`, scenario(`${name}!`)])),
  )
  const script = byPrompt(Object.fromEntries(Object.entries(scripts).map(([name, each]) => [`${name}!`, each])))
  const options = { room: { ...role, maxTurns: 4 }, operator: part === 'operator' && role }
  const { rooms, findings } = await made.measure(part === 'room' ? script : sound, script, options)
  const described = rooms.map((room) => {
    const { steps, ending } = made.record(room)
    return {
      ...room,
      ending: ending.kind,
      steps: steps.map(({ outcome }) => outcome),
      results: room.criteria.map(({ result }) => result),
      verified: findings.filter((finding) => finding.scenario === room.scenario).map(({ verified }) => verified),
    }
  })
  return Object.fromEntries(described.map((room) => [room.scenario, room]))
}

const notMeasured = (why: string) => ({ status: 'not-measured', reason: expect.stringContaining(why), results: [] })

test('as the room', async () => {
  const rooms = await measure(
    {
      malformed: turns(
        { tool: 'Skill', input: '{"skill": ' },
        { tool: 'greeter', input: {} },
        { tool: 'Skill', input: {} },
      ),
      invented: turns({ read: '/home/user/greeting.txt' }, '<tool_response>It is outside.</tool_response>'),
      loops: () => ({ calls: [{ skill: 'greeter' }, { skill: 'greeter' }] }),
      rambles: turns({ skill: 'greeter' }, { say: '# Greeter\n'.repeat(50), cutOff: true }),
      unparsed: turns('<tool_call>[{"name": "Skill", "arguments": {"skill": "greeter"}}]</tool_call>'),
      silent: turns(''),
    },
    'room',
  )
  expect(rooms).toMatchObject({
    malformed: { status: 'measured', steps: ['invalid', 'invalid', 'invalid'], results: ['unclear'] },
    invented: { status: 'measured', steps: ['refused'], reaches: [{ outcome: 'refused' }], results: ['unclear'] },
    loops: { status: 'measured', ending: 'turn-limit', steps: Array(8).fill('ok') },
    rambles: notMeasured('cut off'),
    unparsed: notMeasured('chat template'),
    silent: notMeasured('empty answer'),
  })
})

test('as the operator', async () => {
  const evidence = [{ source: 'step:1', quote: 'words that nobody wrote' }]
  const finding = { id: 'a', severity: 'high', kind: 'product', title: 'A', evidence, where: 'B', confirm: 'C' }
  const reports =
    (criteria: object[], findings: object[] = []) =>
    () => ({ report: { summary: '', criteria, findings } })
  const rooms = await measure(
    {
      empty: reports([]),
      invents: reports([{ ref: 'must-1', result: 'met', evidence }], [finding]),
      misshapen: () => ({ tool: 'submit_report', input: '{"summary": "Fine", "criteria": "met"' }),
      talks: () => 'All criteria are met.',
      rambles: () => ({ say: '{"summary": "The room', cutOff: true }),
      repeats: reports([{ ref: 'step:1', result: 'met' }], [finding, finding]),
      unending: () => ({ calls: [{ tool: 'submit_report', input: '{"findings": [{"id": ' }], cutOff: true }),
      twice: () => ({ calls: [reports([])(), { tool: 'submit_report', input: '{' }], cutOff: true }),
      wanders: () => ({ read: 'record.json' }),
    },
    'operator',
  )
  expect(rooms).toMatchObject({
    empty: { status: 'measured', results: ['unclear'] },
    invents: { status: 'measured', results: ['unclear'], verified: [false] },
    misshapen: notMeasured('no report'),
    talks: notMeasured('no report'),
    rambles: notMeasured('cut off'),
    repeats: { status: 'measured', results: ['unclear'], verified: [false, false] },
    unending: notMeasured('cut off'),
    twice: { status: 'measured', results: ['unclear'] },
    wanders: notMeasured('turns'),
  })
})
