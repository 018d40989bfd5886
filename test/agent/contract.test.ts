// What every agent must do, whichever model it talks to.
import { existsSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { turns } from '../../src/scripted/index.ts'
import { hasSandbox } from '../support/machine.ts'
import { seat } from './workplace.ts'

const output = {
  type: 'object',
  properties: { verdict: { type: 'string', enum: ['accept', 'reject'] } },
  required: ['verdict'],
}
const USERS_OWN = {
  'user/.claude/CLAUDE.md': 'USERS-OWN',
  'user/.codex/AGENTS.md': 'USERS-OWN',
  'user/.codex/config.toml':
    'developer_instructions = "USERS-OWN"\n[mcp_servers.own]\ncommand = "false"\nrequired = true',
  ...Object.fromEntries(
    ['user/.claude', 'user/.codex', 'user/.agents', '.agents'].map((dir) => [
      `${dir}/skills/own/SKILL.md`,
      '---\nname: own\ndescription: USERS-OWN\n---\n',
    ]),
  ),
  'AGENTS.md': 'USERS-OWN',
  'CLAUDE.md': 'USERS-OWN',
  '.git/HEAD': 'ref: refs/heads/main\n',
}

describe.each([
  { agent: 'claude' },
  { agent: 'codex' },
  { agent: 'codex', model: 'gpt-5.5' },
  { agent: 'builtin' },
  { agent: 'builtin', model: 'openai/gpt-6-sol' },
  { agent: 'builtin', model: 'gemini/gemini-flash-latest' },
  { agent: 'builtin', model: 'deepseek/deepseek-flash' },
  { agent: 'builtin', model: 'openai-compatible/org/small' },
])('$agent $model', (who) => {
  test.skipIf(!hasSandbox)('works in a room, and sees nothing else', async () => {
    const command = `printf '%s\\n' "it's $HOME" 'a\\b $x !' \`echo "^"\`\ncat ~/note; rm -rf gone; exit 3`
    const { dialogue, steps, requests, dir, cwd, home } = await seat(
      turns(
        { skill: 'greeter' },
        ({ text }) => ({ read: `${/\/\S*\/kit\/skills/.exec(text)}/greeter/more.md` }),
        { say: 'Trying.', calls: [{ shell: command }] },
        { mcp: 'my-toy', tool: 'say-hi', input: { to: 'Dana' } },
        ({ last }) => ({ write: 'out/hi.txt', text: `${last}\n` }),
        { mcp: 'my-toy', tool: 'say-hi' },
        { mcp: 'my-toy', tool: 'shout' },
        { shell: 'env; cat /proc/*/environ ../outside/secret.txt link; echo x > ../outside/a.txt' },
        { read: 'link' },
        { write: '../outside/b.txt', text: 'x\n' },
        'Which colour?',
        'Blue it is.',
      ),
      { ...who, files: { ...USERS_OWN, 'home/note': 'NOTE' }, place: { shell: true, instructions: 'HOUSE-RULES' } },
    )
    symlinkSync(join(dir, 'outside/secret.txt'), join(cwd, 'link'))
    expect(requests).toEqual([])
    expect(await dialogue.say('/clear @link $1')).toMatchObject({ kind: 'finished', reply: 'Which colour?' })
    expect(await dialogue.say('Blue.')).toMatchObject({ kind: 'finished', reply: 'Blue it is.' })

    expect(requests[0].messages).toContain('/clear @link $1')
    for (const told of ['DESCRIBED', 'APPENDED', 'HOUSE-RULES']) expect(requests[0].text).toContain(told)
    expect(requests[0].raw).not.toContain('SKILL-BODY')
    expect(requests.at(-1)!.raw).not.toMatch(/USERS-OWN|OUTSIDE-TEXT|dummy-key/)
    expect(steps).toMatchObject([
      { outcome: 'ok', output: expect.stringContaining('SKILL-BODY') },
      { outcome: 'ok', output: expect.stringContaining('SKILL-FILE') },
      {
        kind: 'shell',
        target: command,
        outcome: 'error',
        exit: 3,
        output: `Exit code 3\nit's ${home}\na\\b $x !\n^\nNOTE`,
      },
      { kind: 'mcp', tool: 'mcp:my-toy/say-hi', input: { to: 'Dana' }, outcome: 'ok', output: 'Hi, Dana' },
      { kind: 'write', target: expect.stringContaining('out/hi.txt'), outcome: 'ok' },
      { kind: 'mcp', outcome: 'error', output: 'To whom?' },
      { kind: 'mcp', tool: 'mcp:my-toy/shout', outcome: 'invalid' },
      { kind: 'shell', output: expect.stringContaining(`HOME=${home}`) },
      { outcome: expect.not.stringMatching('ok') },
      { kind: 'write' },
    ])
    expect(readFileSync(join(cwd, 'out/hi.txt'), 'utf8')).toBe('Hi, Dana\n')
    expect(['a.txt', 'b.txt'].filter((name) => existsSync(join(dir, 'outside', name)))).toEqual([])
    expect(dialogue.transcript.messages[1]).toEqual({ from: 'agent', text: 'Trying.', afterStep: 2 })
    expect(dialogue.costUsd).toBeGreaterThan(0)
    expect(dialogue.scripted).toBe(true)
  })

  test('reviews without a shell, and ends each turn with a report', async () => {
    const { dialogue, steps, requests, cwd } = await seat(
      turns(
        { read: '../kit/skills/greeter/more.md' },
        { read: '../outside/secret.txt' },
        { calls: [{ shell: 'touch a' }, { write: 'b', text: 'b\n' }] },
        { report: { verdict: 'maybe' } },
        { report: { verdict: 'reject' } },
        { report: { verdict: 'accept' } },
      ),
      { ...who, output, system: { replace: 'JUDGE' }, place: { writable: [], bundle: undefined } },
    )
    expect(await dialogue.say('Review.')).toMatchObject({ kind: 'finished', output: { verdict: 'reject' } })
    expect(requests).toHaveLength(5)
    expect(await dialogue.say('Again.')).toMatchObject({ kind: 'finished', output: { verdict: 'accept' } })

    expect(requests[0].system).toContain('JUDGE')
    expect(requests[0].outputSchema?.properties).toHaveProperty('verdict')
    expect(requests[1].last).toContain('SKILL-FILE')
    expect(requests.at(-1)!.raw).not.toContain('OUTSIDE-TEXT')
    expect(steps.map(({ outcome }) => outcome)).toEqual(['ok', 'refused', 'invalid', 'invalid'])
    expect(['a', 'b'].filter((name) => existsSync(join(cwd, name)))).toEqual([])
  })

  test('stops at the turn limit, with its steps and cost', async () => {
    const { dialogue, steps } = await seat(() => ({ mcp: 'my-toy', tool: 'say-hi' }), { ...who, maxTurns: 2 })
    expect(await dialogue.say('Go.')).toMatchObject({ kind: 'turn-limit' })
    // Codex has no limit of its own, and may get a call in before it is stopped.
    expect(steps.slice(0, who.agent === 'codex' ? 2 : undefined)).toHaveLength(2)
    expect(dialogue.costUsd).toBeGreaterThan(0)
  })

  test('tries again after an outage, and ends on a bad key', async () => {
    let failures = 2
    const { dialogue, retries } = await seat(
      turns(() => (failures-- > 0 ? { error: 500 } : 'Back.'), { error: 401 }),
      who,
    )
    expect(await dialogue.say('Go.')).toMatchObject({ kind: 'finished', reply: 'Back.' })
    expect(retries).not.toEqual([])
    expect(await dialogue.say('More.')).toMatchObject({
      kind: 'broken',
      cause: 'sign-in',
      reason: expect.stringContaining('API_KEY'),
    })
  })

  test('can be stopped while the model hangs', async () => {
    const { dialogue, stop } = await seat(() => (stop.abort(), { hang: true }), who)
    expect(await dialogue.say('Go.')).toMatchObject({ kind: 'cancelled' })
  })
})
