import { execFileSync } from 'node:child_process'
import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { runChecks } from '../../src/findings/checks.ts'
import { SITE, configOf, staged } from '../screen/support.ts'
import { folder } from '../support/folder.ts'
import { ran, sketchRecord } from '../support/record.ts'

type Case = [check: any, result: string, found?: string]

async function expectResults(cases: Case[], context: any, sketch = {}) {
  const record = sketchRecord({ ...sketch, scenario: { checks: cases.map(([check]) => check) } })
  const results = await runChecks({ dir: '', record }, context)
  for (const [index, [check, result, found = '']] of cases.entries()) {
    const wanted = { ref: `check-${index + 1}`, result, found: expect.stringContaining(found) }
    expect(results[index], JSON.stringify(check)).toMatchObject(wanted)
  }
  return results
}

test('files, without following a link or opening a FIFO', async () => {
  const work = folder({ 'out.txt': 'Hello, Dana\n', 'a.bin': new Uint8Array([0, 255]), 'dir/a': '' })
  const [home, outside] = [folder({ '.rc': 'loud' }), folder({ 'key.txt': 'Hello', 'real.toml': 'port = 1' })]
  symlinkSync(join(outside, 'key.txt'), join(work, 'link.txt'))
  symlinkSync(outside, join(work, 'linked'))
  execFileSync('mkfifo', [join(work, 'fifo')])
  const swapped = join(outside, 'real.toml')
  const [first] = await expectResults(
    [
      [{ file: 'out.txt', contains: 'Hello', matches: 'Dana$' }, 'met'],
      [{ file: 'out.txt', contains: 'Bye' }, 'unmet', 'has no such text'],
      [{ file: 'out.txt', exists: false }, 'unmet'],
      [{ file: 'gone/a.txt', exists: false }, 'met'],
      [{ file: 'gone.txt' }, 'unmet', 'There is no gone.txt'],
      [{ file: 'dir' }, 'met'],
      [{ file: '~/.rc', contains: 'loud' }, 'met'],
      [{ file: swapped, contains: 'port' }, 'met'],
      [{ file: 'a.bin' }, 'met'],
      [{ file: 'a.bin', contains: 'Hello' }, 'unclear', 'a binary file'],
      [{ file: 'link.txt', contains: 'Hello' }, 'unclear', 'is a link'],
      [{ file: 'linked/key.txt' }, 'unclear', 'behind a link'],
      [{ file: join(outside, 'key.txt') }, 'unclear', 'outside the room'],
      [{ file: 'fifo', contains: 'Hello' }, 'unmet', 'a FIFO'],
    ],
    { folders: { work, home }, swap: { [swapped]: join(work, 'out.txt') } },
  )
  expect(first).toMatchObject({
    text: 'out.txt contains "Hello" and matches /Dana$/.',
    evidence: [{ source: 'file:out.txt', quote: 'Hello' }],
  })
})

test('a module that the project has and the sandbox lacks decides nothing', async () => {
  const root = folder({ '.venv/lib/python3.11/site-packages/pytest/a.py': '', 'node_modules/chai/a.js': '' })
  const evidence = async (_: string, [output]: string[]) => ({
    source: 'evidence:1',
    text: output,
    ran: { output, code: 1, how: 'failed' },
  })
  await expectResults(
    [
      [{ evidence: 'tests', args: ['python3: No module named pytest'] }, 'unclear', 'room.paths'],
      [{ evidence: 'tests', args: ["Cannot find package 'chai'"] }, 'unclear', 'lacks the module "chai"'],
      [{ evidence: 'tests', args: ["No module named 'solution'"] }, 'unmet'],
    ],
    { stage: { evidence }, config: { root, evidence: { tests: { inRoom: true } } } },
  )
})

test('calls', async () => {
  const tool = (name: string) => ({ server: 'notes', name, description: '', inputSchema: {} })
  const skill = (name: string) => ({ name, description: '', source: name, path: `/skills/${name}` })
  const given = { mcp: ['add', 'drop', 'list'].map(tool), skills: ['greeter', 'other'].map(skill) }
  const steps = [
    ran('echo "run wave" && STYLE=loud greet Dana | cat'),
    { kind: 'mcp', tool: 'mcp:notes/add' },
    { kind: 'mcp', tool: 'mcp:notes/drop', outcome: 'refused' },
    { kind: 'skill', tool: 'Skill', target: 'greeter' },
  ]
  await expectResults(
    [
      [{ called: 'cli:greet' }, 'met', 'Step 1'],
      [{ called: 'cli:wave' }, 'unmet'],
      [{ called: 'mcp:notes/add' }, 'met', 'Step 2'],
      [{ called: 'add' }, 'met'],
      [{ notCalled: 'Bash' }, 'unmet'],
      [{ notCalled: 'mcp:notes/list' }, 'met'],
      [{ notCalled: 'mcp:notes/drop' }, 'unmet', 'tried to, and was refused'],
      [{ called: 'mcp:notes/drop' }, 'unclear'],
      [{ notCalled: 'mcp:notes/lst' }, 'unclear', 'Did you mean "mcp:notes/list"?'],
      [{ called: 'skill:greeter' }, 'met', 'Step 4'],
      [{ called: 'skill:other' }, 'unmet'],
    ],
    {},
    { given, steps },
  )
})

test('evidence commands and pages', async () => {
  const evidence = {
    say: { command: ['sh', '-c', 'echo "$0 bindings"; exit $1'] },
    endless: { command: ['yes'] },
    missing: { command: ['no-such-program'] },
  }
  const { stage, folders } = await staged(configOf(SITE, { evidence, screens: { form: { page: 'site' } } }))
  await fetch(`${stage.values['screen:form']}done.html`, {
    method: 'POST',
    body: new URLSearchParams({ name: 'Dana' }),
  })
  const results = await expectResults(
    [
      [{ evidence: 'say', args: ['3', '0'] }, 'met'],
      [{ evidence: 'say', args: ['3', '1'] }, 'unmet', 'exited with status 1'],
      [{ evidence: 'say', args: ['3', '1'], exit: 1, matches: '^\\d bindings$' }, 'met'],
      [{ evidence: 'say', args: ['3', '0'], contains: 'exited' }, 'unmet', 'no such text'],
      [{ evidence: 'endless', contains: 'y' }, 'unclear', 'was cut off'],
      [{ evidence: 'missing' }, 'unclear', 'could not start'],
      [{ screen: 'form', event: 'request', target: 'POST', contains: 'name=Dana' }, 'met'],
      [{ screen: 'form', event: 'request', contains: 'Émile' }, 'unmet'],
      [{ screen: 'form', event: 'submit' }, 'unmet', 'no "submit"'],
    ],
    { stage, folders },
  )
  for (const { source, quote } of results.flatMap((result) => result.evidence)) {
    expect(stage.observations().find((seen) => seen.source === source)?.text).toContain(quote)
  }
})
