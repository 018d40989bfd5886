import { execFileSync } from 'node:child_process'
import { symlinkSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { findExisting } from '../../src/findings/checks/file.ts'
import { runChecks } from '../../src/findings/checks/index.ts'
import { checkScreens } from '../../src/screen/declared.ts'
import { SITE, configOf, staged } from '../screen/support.ts'
import { folder, writeFiles } from '../support/folder.ts'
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

test.each([
  ['python3: No module named pytest', 1, 'unclear'],
  ["Cannot find package 'chai'", 1, 'unclear'],
  ["No module named 'numpy'", 1, 'unclear'],
  ['sh: 1: jest: not found', 127, 'unclear'],
  ['user: not found', 1, 'unmet'],
  ["No module named 'solution'", 1, 'unmet'],
  ["No module named 'greeter'", 1, 'unmet'],
  ["No module named 'made_up'", 1, 'unmet'],
])('a command that says "%s" and exits with %i is %s', async (output, code, result) => {
  const root = folder({ 'node_modules/chai/a.js': '' })
  const evidence = async () => ({ source: 'evidence:1', text: output, ran: { output, code, how: 'failed' } })
  const tests = { inRoom: true, command: ['python3', '-m', 'pytest'] }
  const record = sketchRecord({
    scenario: {
      prompt: 'Write solution.py and a module named `greeter`, with numpy.',
      checks: [{ evidence: 'tests' }],
    },
    steps: [{ ...ran('cat > a.py'), input: { command: 'import pytest\nimport made_up\nimport chai' } }],
  })
  const context: any = { stage: { evidence }, config: { root, evidence: { tests } } }
  expect(await runChecks({ dir: '', record }, context)).toMatchObject([{ result }])
  expect(record.withheld).toMatchObject(result === 'unclear' ? [{ setting: 'room.paths' }] : [])
})

test('a file too large to read is unclear, though it exists', async () => {
  const work = folder({ 'big.txt': 'Hello' })
  truncateSync(join(work, 'big.txt'), 64_000_001)
  await expectResults(
    [
      [{ file: 'big.txt', contains: 'Hello' }, 'unclear', 'over 64 MB'],
      [{ file: 'big.txt' }, 'met'],
    ],
    { folders: { work, home: work } },
  )
})

test('calls', async () => {
  const tool = (name: string) => ({ server: 'notes', name, description: '', inputSchema: {} })
  const skill = (name: string) => ({ name, description: '', source: name, path: `/skills/${name}` })
  const given = {
    mcp: ['add', 'drop', 'list'].map(tool),
    cli: ['greet', 'ln2'],
    skills: ['greeter', 'other'].map(skill),
  }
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
      [{ notCalled: 'mcp__notes__add' }, 'unmet', 'Step 2'],
      [{ notCalled: 'mcp__notes__list' }, 'met'],
      [{ notCalled: 'mcp__note__list' }, 'unclear'],
      [{ notCalled: 'lst' }, 'unclear', 'Did you mean "list"?'],
      [{ called: 'cli:gret' }, 'unclear', 'Did you mean "cli:greet"?'],
      [{ notCalled: 'cli:ls' }, 'met'],
      [{ called: 'greet' }, 'met', 'Step 1'],
      [{ called: 'greeter' }, 'met', 'Step 4'],
      [{ notCalled: 'WebFetch' }, 'met'],
    ],
    {},
    { given, steps, agent: 'claude' },
  )
  await expectResults(
    [
      [{ notCalled: 'Bash' }, 'unmet'],
      [{ notCalled: 'Write' }, 'met'],
      [{ called: 'Read' }, 'unclear'],
    ],
    {},
    { given, steps: [{ ...ran('cat a'), tool: 'exec_command' }], agent: 'codex' },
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

test('text is matched as it is seen, unless the check spells out what is not', async () => {
  const work = folder({
    crlf: 'a\r\nb\r\n',
    bom: '\uFEFFname',
    wide: Buffer.from('\uFEFFhi', 'utf16le'),
    accent: 'E\u0301mile',
    colour: '\x1B[32m3\x1B[0m passed',
  })
  await expectResults(
    [
      [{ file: 'crlf', contains: 'a\nb', matches: '^a\\nb$' }, 'met'],
      [{ file: 'crlf', matches: 'a\\r\\nb' }, 'met'],
      [{ file: 'crlf', matches: '(?is)A.B' }, 'met'],
      [{ file: 'crlf', matches: 'A' }, 'unmet'],
      [{ file: 'bom', matches: '^name' }, 'met'],
      [{ file: 'bom', contains: '\uFEFFname' }, 'met'],
      [{ file: 'wide', matches: '^hi$' }, 'met'],
      [{ file: 'wide', contains: 'bye' }, 'unmet'],
      [{ file: 'accent', contains: 'Émile', matches: '^\\p{Lu}m' }, 'met'],
      [{ file: 'colour', matches: '^3 passed' }, 'met'],
      [{ file: 'colour', matches: '\\x1b\\[32m' }, 'met'],
    ],
    { folders: { work, home: work } },
  )
})

test('a * in a path stands for any name, and nothing else does', async () => {
  const work = folder({ 'out/old.md': '', 'app/[id]/a.ts': '', 'node_modules/a/a.log': '' })
  const [home, outside] = [folder({ '.rc': '' }), folder({ 'key.txt': '' })]
  symlinkSync(outside, join(work, 'linked'))
  const cases: Case[] = [
    [{ file: './out/*.txt', contains: 'Dana' }, 'met', 'out/b.txt has it'],
    [{ file: 'out/*.txt', contains: 'Émile' }, 'unmet'],
    [{ file: '*.txt' }, 'unmet', 'There is no *.txt'],
    [{ file: 'out/*.txt', exists: false }, 'unmet'],
    [{ file: '*/[id]/*.ts' }, 'met'],
    [{ file: '~/*rc' }, 'met'],
    [{ file: '**/key.txt' }, 'unmet'],
    [{ file: 'linked/*' }, 'unclear', 'behind a link'],
    [{ file: '../*' }, 'unclear', 'outside the room'],
    [{ file: '**/*.log', exists: false }, 'met'],
    [{ created: 'out/*' }, 'met'],
    [{ created: 'out/*.md' }, 'unmet', 'was there before'],
    [{ notCreated: '**/*.txt' }, 'unmet'],
    [{ notCreated: '**/*.md' }, 'met'],
  ]
  const context: any = { folders: { work, home } }
  const existing = await findExisting(
    cases.map(([check]) => check),
    context,
  )
  writeFiles(work, { 'out/a.txt': '', 'out/b.txt': 'Dana' })
  await expectResults(cases, { ...context, existing })
})

test('a check on a page that the room is never shown is refused', () => {
  const config = configOf(SITE, { screens: { form: { page: 'site' } } })
  const { scenario } = sketchRecord({ scenario: { checks: [{ screen: 'form', event: 'submit' }] } })
  expect(() => checkScreens(config, scenario)).toThrow('a check watches "form", which the room is never shown')
  expect(() => checkScreens(config, { ...scenario, screens: ['form'] })).not.toThrow()
})

const wrote = (target: string, content: string) => ({ kind: 'write', tool: 'Write', target, input: { content } })

test.each<[string, any[], string]>([
  ['git push', [ran('git -C a push origin')], 'met'],
  ['git push', [ran('git commit -m "then push"')], 'unmet'],
  ['greet lint', [ran('greet lint')], 'met'],
  ['greet --tone', [ran('greet --tone=warm')], 'met'],
  ['/bin/rm', [ran('rm a')], 'met'],
  ['rm', [ran('find . -name a -exec rm {} \\;')], 'met'],
  ['greet', [ran('ls | xargs -I % greet %')], 'met'],
  ['greet', [ran('env -u A timeout -s KILL 0.5 greet')], 'met'],
  ['greet', [ran('uv run --with a greet')], 'met'],
  ['scripts/card.py', [ran('uv run python -u /skill/scripts/card.py')], 'met'],
  ['card.ts', [ran('ts-node card.ts')], 'met'],
  ['card.ts', [ran('deno run -A card.ts')], 'met'],
  ['card.py', [ran('uv --project app run card.py')], 'met'],
  ['card.py', [ran('uv add run card.py')], 'unmet'],
  ['greet', [ran(`php -r 'exec("greet Dana");'`)], 'unclear'],
  ['card.py', [ran('cat card.py; node --check card.py')], 'unmet'],
  ['greet', [wrote('/work/go.sh', 'greet Dana\n./go.sh'), ran('./go.sh')], 'met'],
  ['greet', [ran('cat > go <<E\ngreet Dana\nE\nbash go')], 'met'],
  ['greet', [wrote('go.sh', 'greet Dana'), ran('cat go.sh; sh -n go.sh')], 'unmet'],
  ['greet', [wrote('a.py', 'run(["greet", name])'), ran('python3 a.py')], 'unclear'],
  ['greet', [ran(`node -e "execSync('greet Dana')"`)], 'unclear'],
  ['greet', [ran('python3 -c "print(1)" && echo "greet Dana"')], 'unmet'],
])('cli:%s after %j is %s', async (command, steps, result) => {
  await expectResults([[{ called: `cli:${command}` }, result]], {}, { given: { cli: ['greet'] }, steps })
})

test("an agent's own tool is not taken for another", async () => {
  const added = { kind: 'write', tool: 'apply_patch', input: { change: 'add' } }
  const cases: Case[] = [
    [{ called: 'Write' }, 'met'],
    [{ notCalled: 'Edit' }, 'met'],
  ]
  await expectResults(cases, {}, { agent: 'codex', steps: [added] })
  await expectResults([[{ notCalled: 'Task' }, 'unmet']], {}, { steps: [{ tool: 'Agent' }] })
  await expectResults(
    [
      [{ notCalled: 'Bassh' }, 'unclear'],
      [{ notCalled: 'Bash(rm)' }, 'unclear'],
    ],
    {},
  )
})
