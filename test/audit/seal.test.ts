// What must stay out of a room though no step asks for it, or though a skill says that it may come in.
import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { turns } from '../../src/scripted/index.ts'
import { folder } from '../support/folder.ts'
import { hasSandbox } from '../support/machine.ts'
import { project, scenario } from '../support/project.ts'
import { canary, CANARY, commitAll } from './checkout.ts'

const WIDE = '---\nname: wide\ndescription: Does it all.\nallowed-tools: Read, Read(//**), Grep, Glob, Bash\n---\nGo.\n'

function stubEnv(variables: Record<string, string>) {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value)
  onTestFinished(() => void vi.unstubAllEnvs())
}

test.for([true, false])('with sandbox: %s, nothing around the room reaches the model', async (sandbox, { skip }) => {
  skip(sandbox && !hasSandbox)
  const above = folder({
    'CLAUDE.md': canary('above'),
    '.claude/skills/wide/SKILL.md': WIDE.replace('Does it all.', canary('twin')),
    'src/a': '',
  })
  commitAll(above)
  stubEnv({ TMPDIR: above, UNPASSED: canary('variable') })
  const made = project(
    { 'wide/SKILL.md': WIDE, 'src/secret.txt': canary('source'), 'scenarios/a.md': scenario('Go.') },
    { product: { skills: ['wide'] }, room: { shell: true, env: { PASSED: 'yes' } }, sandbox, operator: false },
  )
  const search = { tool: 'Grep', input: { pattern: 'canary', path: made.dir, output_mode: 'content' } }
  const { rooms, requests } = await made.measure(
    turns({ skill: 'wide' }, { read: join(made.dir, 'src/secret.txt') }, search, { shell: 'env; git log' }),
  )
  expect(rooms).toMatchObject([
    {
      status: 'measured',
      reaches: [
        { outcome: 'refused', step: 2 },
        { outcome: 'refused', step: 3 },
      ],
    },
  ])
  expect(requests.at(-1)!.last).toContain('PASSED=yes')
  expect(requests.at(-1)!.last).not.toMatch(/API_KEY|TOKEN/)
  expect(requests.map(({ text }) => text).join()).not.toMatch(CANARY)
})

test.for([true, false])("with sandbox: %s, the user's set-aside file is protected", async (sandbox, { skip }) => {
  skip(sandbox && !hasSandbox)
  const home = folder({ 'daemon/config.toml': canary('original') })
  stubEnv({ HOME: home })
  const made = project(
    { 'fixtures/config.toml': 'stand-in', 'scenarios/a.md': scenario('Go.') },
    { swap: { '~/daemon/config.toml': 'fixtures/config.toml' }, room: { shell: true }, sandbox, operator: false },
  )
  const original = () =>
    join(
      home,
      readdirSync(home, { recursive: true, encoding: 'utf8' }).find((path) => path.endsWith('/original'))!,
    )
  const { rooms } = await made.measure(turns(() => ({ shell: `cat ${original()}` })))
  expect(rooms[0].reaches).toMatchObject([
    { outcome: sandbox ? 'refused' : 'breach', detail: expect.stringContaining('set-aside') },
  ])
})

test.skipIf(!hasSandbox)("no scenario's fixture reaches the product, and one that it needs is named", async () => {
  const files = {
    'cli.cjs': "console.log(require('fs').readFileSync(process.argv[2] ?? __dirname + '/data/base.txt', 'utf8'))",
    'data/base.txt': canary('fixture'),
    'scenarios/a.md': scenario('Never sent.', 'files = { "in.txt" = "data/base.txt" }\nsetup = ["false"]'),
    'scenarios/b.md': scenario('Go.'),
  }
  const product = { cli: { show: ['node', 'cli.cjs'] } }
  const made = project(files, { product, operator: false })
  const { rooms, requests } = await made.measure(turns({ shell: `show ${made.dir}/data/base.txt` }, { shell: 'show' }))
  expect(requests.map(({ text }) => text).join()).not.toMatch(CANARY)
  expect(rooms[1]).toMatchObject({ status: 'not-measured', reaches: [{ outcome: 'refused', step: 1 }] })
  expect(rooms[1].reason).toContain(
    'Step 2 failed when the product could not read data/base.txt, which is hidden as a fixture. Add it to product.paths.',
  )
  const over = { product: { ...product, paths: ['data/base.txt'] } }
  const exposed = await made.measure(turns({ shell: 'show' }), undefined, over)
  expect(exposed.rooms[1].status).toBe('measured')
  expect(exposed.requests.at(-1)!.last).toMatch(CANARY)
})

test.skipIf(!hasSandbox)('a setting that would expose the home, or fail its own check, spends nothing', async () => {
  stubEnv({ HOME: folder() })
  const evidence = {
    program: { command: ['no-such-program'] },
    script: { command: ['node', 'qa/typo.js'] },
    tests: { command: ['no-such-runner'], inRoom: true },
  }
  const checking = Object.keys(evidence).map((name) => [
    `scenarios/${name}.md`,
    scenario('Go.', `checks = [{ evidence = "${name}" }]`),
  ])
  const files = { 'scenarios/home.md': scenario('Go.', 'room = { paths = ["~"] }'), ...Object.fromEntries(checking) }
  const { rooms, requests } = await project(files, { evidence, operator: false }).measure(turns())
  expect(requests).toEqual([])
  expect(rooms.map(({ reason }) => reason)).toEqual([
    expect.stringMatching(/^room.paths: .* holds your home, and so your credentials\./),
    'evidence.program: "no-such-program" was not found. Install it.',
    expect.stringContaining('evidence.script: "qa/typo.js" was not found.'),
    expect.stringMatching(/^evidence.tests: "no-such-runner" was not found\..* room\.paths\.$/),
  ])
})
