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
