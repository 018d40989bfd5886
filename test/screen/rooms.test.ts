import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { describeEvent } from '../../src/screen/page/events.ts'
import { byPrompt, signalsAsFindings, turns, type Script } from '../../src/scripted/index.ts'
import { hasBrowser, hasSandbox } from '../support/machine.ts'
import { SKILL, checkout, project, scenario } from '../support/project.ts'
import { SITE } from './support.ts'

const ready = hasSandbox && hasBrowser
const shared = process.env.QUALITY_LOOP_TEST_FILES
const isSetUp = ({ outputSchema }: any) => outputSchema?.properties?.ready !== undefined
const operator =
  (setUp: Script): Script =>
  (request) =>
    (isSetUp(request) ? setUp : signalsAsFindings())(request)
const open = (name: string) => ({ mcp: 'stage', tool: 'open_screen', input: { name } })
const withScreen = (prompt: string, screen: string) => `${scenario(prompt)}\n## Screen\n\n${screen}\n`

test.skipIf(!ready)('the real @playwright/mcp fills in a declared page from a sealed room', async () => {
  const checks = 'checks = [{ screen = "form", event = "submit", contains = "name={{name}}," }]'
  const frontMatter = `screens = ["form"]\nvariants = [{ name = "Dana" }, { name = "Émile" }]\n${checks}`
  const args = [join(checkout, 'node_modules/@playwright/mcp/cli.js'), '--cdp-endpoint', '{{cdp}}']
  const { measure, record } = project(
    { ...SITE, 'scenarios/join.md': scenario('Join as {{name}} at {{screen:form}}', frontMatter) },
    {
      product: { mcp: { browser: { command: 'node', args } } },
      room: { shell: true },
      screens: { form: { page: 'site' } },
    },
  )
  const call = (tool: string, input = {}) => ({ mcp: 'browser', tool: `browser_${tool}`, input })
  const ref = (text: string, label: string) => new RegExp(`"${label}".*?\\[ref=(\\w+)]`).exec(text)![1]
  const { rooms, requests } = await measure(
    turns(
      call('snapshot'),
      ({ text }) => call('type', { target: ref(text, 'Name'), text: /Join as (\S+)/.exec(text)![1] }),
      ({ text }) => call('type', { target: ref(text, 'Code word'), text: 'open sesame' }),
      ({ text }) => call('click', { target: ref(text, 'Join') }),
      call('tabs', { action: 'list' }),
      ({ text }) => ({
        shell: `node -e 'fetch(process.argv[1]).then(r => r.status, e => e.cause.code).then(console.log)' ${/at (http\S+)/.exec(text)![1]}`,
      }),
    ),
  )
  expect(requests.filter(isSetUp)).toEqual([])
  expect(rooms.map(({ status, reason }) => reason ?? status)).toEqual(['measured', 'measured'])
  for (const room of rooms) {
    const { steps, pageEvents, checks, sandbox, reaches } = record(room)
    expect(steps.map(({ outcome, output }) => (outcome === 'ok' ? outcome : output))).toEqual(Array(6).fill('ok'))
    expect(pageEvents.filter(({ type }) => type === 'submit').map(describeEvent)).toEqual([
      `submit form#join: name=${room.variant!.name}, word=[masked]`,
    ])
    expect(steps[4]!.output.match(/^- \d+:/gm)).toHaveLength(1)
    expect(steps[5]!.output).toContain('ECONNRESET')
    expect({ checks, sandbox, reaches }).toMatchObject({
      checks: [{ result: 'met' }],
      sandbox: { backend: 'bubblewrap' },
      reaches: [],
    })
  }
})

test.skipIf(!ready)('a room starts only once its screen is up, whatever the operator says', async () => {
  const files = {
    ...SITE,
    'skill/SKILL.md': SKILL,
    'url.txt': '{{screen:form}}',
    'scenarios/by-code.md': scenario('Never asked.', 'screens = ["broken"]'),
    'scenarios/refused.md': withScreen('Never asked.', 'Put up the inbox.'),
    'scenarios/fibbed.md': withScreen('Never asked.', 'Put up the broken one.'),
    'scenarios/fine.md': withScreen('Fetch the page.', 'Put up the form.'),
  }
  const screens = { form: { page: 'site' }, broken: { terminal: ['no-such-program'] } }
  const { measure, record } = project(files, { screens, files: { 'url.txt': 'url.txt' }, room: { shell: true } })
  const yes = { report: { ready: true, reason: 'A word for the room.' } }
  const setUp = byPrompt({
    'the inbox': turns({ report: { ready: false, reason: 'No inbox is declared.' } }),
    'the broken one': turns(open('broken'), yes),
    'the form': turns(open('form'), yes),
  })
  const fetchPage = `node -e 'fetch(process.argv[1]).then(r => r.text()).then(console.log)' "$(cat url.txt)"`
  const { rooms, requests } = await measure(turns({ shell: fetchPage }), operator(setUp))

  expect(Object.fromEntries(rooms.map(({ scenario, status, reason }) => [scenario, `${status} ${reason}`]))).toEqual({
    'by-code': expect.stringContaining('not-measured The screen "broken" did not open'),
    refused: expect.stringMatching(/^not-measured .*the room did not start\. No inbox is declared\./),
    fibbed: expect.stringMatching(/^not-measured .*The screen "broken" did not open/),
    fine: 'measured undefined',
  })
  expect(record(rooms.find(({ scenario }) => scenario === 'fine')!).steps[0]!.output).toContain('<title>Sign up')
  for (const request of requests) {
    expect(request.text).not.toContain('Never asked.')
    if (isSetUp(request)) expect(request.text).not.toMatch(/The job gets done|Fetch the page/)
    if (!request.outputSchema) expect(request.text).not.toContain('A word for the room.')
  }
})

test.skipIf(!ready || !shared)("another project's five scenarios run unchanged", async () => {
  const screens = {
    systema: { page: 'site' },
    'submit-form': { page: 'site' },
    'build-failure': { terminal: ['sh', '-c', 'echo src/parser.py:42; exit 1'] },
  }
  const { dir, measure, record } = project(SITE, { screens, evidence: { keyhac: { command: ['echo'] } } })
  cpSync(join(shared!, 'real-scenarios'), join(dir, 'scenarios'), { recursive: true })
  const setUp: Script = ({ messages, turn }) => {
    const name = /Put up the `(.+?)`/.exec(messages.join())?.[1]
    return name && turn === 0 ? open(name) : { report: { ready: true, reason: 'It is up.' } }
  }
  const { rooms } = await measure(turns(), operator(setUp))
  expect(rooms.map(({ status, reason }) => reason ?? status)).toEqual(Array(5).fill('measured'))
  expect(rooms.map((room) => record(room).observations[0]?.name)).toEqual([
    ...Object.keys(screens),
    undefined,
    undefined,
  ])
})
