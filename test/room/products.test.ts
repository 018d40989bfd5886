// One product of each common shape, on the real agent. Each is measured again without the setting that it needs.
import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { copyFileSync, cpSync, mkdirSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:http'
import { dirname, join } from 'node:path'
import { text } from 'node:stream/consumers'
import { globSync } from 'tinyglobby'
import { describe, expect, onTestFinished, test } from 'vitest'
import { turns, type Script } from '../../src/scripted/index.ts'
import { hasSandbox } from '../support/machine.ts'
import { checkout, project } from '../support/project.ts'

const DEPENDENCIES = { '@modelcontextprotocol/sdk': '*', zod: '*' }

function product(name: string, options: object) {
  const made = project({ 'package.json': JSON.stringify({ dependencies: DEPENDENCIES }) }, options)
  cpSync(join(checkout, 'test/fixtures/products', name), made.dir, { recursive: true })
  for (const path of Object.keys(DEPENDENCIES).map((each) => join('node_modules', each))) {
    mkdirSync(dirname(join(made.dir, path)), { recursive: true })
    symlinkSync(join(checkout, path), join(made.dir, path))
  }
  async function measure(script: Script, over = {}) {
    const { requests } = await made.measure(script, undefined, over)
    const { rooms, findings: all } = made.findings()
    const findings = all.filter(({ status }) => !['not-seen', 'gone'].includes(status))
    const room = rooms[0]!
    const told = requests.filter(({ outputSchema }) => !outputSchema)
    return {
      room,
      findings,
      told,
      record: () => made.record(room),
      summary: findings.map(({ kind, where }) => `${kind}: ${where}`),
    }
  }
  return { ...made, measure }
}

const skillFolder = (told: string) => /Base directory for this skill: (\S+)/.exec(told)![1]

describe.skipIf(!hasSandbox)('a skill with a Python script', () => {
  function sheets() {
    const made = product('sheets', { product: { skills: ['skill'] }, files: { 'orders.csv': 'fixtures/orders.csv' } })
    execFileSync('python3', ['-m', 'venv', '--without-pip', '.venv'], { cwd: made.dir })
    const [packages] = globSync('.venv/lib/*/site-packages', {
      cwd: made.dir,
      onlyDirectories: true,
      expandDirectories: false,
      absolute: true,
    })
    copyFileSync(join(made.dir, 'fixtures/tinysheet.py'), join(packages!, 'tinysheet.py'))
    return made
  }
  const total: Script = ({ text }) => ({
    shell: `python3 ${skillFolder(text)}/scripts/total.py orders.csv amount > total.txt`,
  })
  const requires = ['python3 -c "import tinysheet"']

  test('runs in its virtual environment, without its evals', async () => {
    const look: Script = ({ text }) => ({
      shell: `ls ${skillFolder(text)}; cat $(python3 -c 'import tinysheet; print(tinysheet.__file__)')`,
    })
    const { room, summary, record } = await sheets().measure(turns({ skill: 'sheets' }, total, look), {
      room: { paths: ['.venv'], requires },
    })
    expect(room).toMatchObject({ status: 'measured', reaches: [] })
    expect(record().checks).toMatchObject([{ result: 'met' }])
    expect(record().steps[2]!.output).toMatch(/^SKILL.md\nscripts\n.*def column/s)
    expect(summary).toEqual([])
  })

  test('names room.paths when that is left out, before any spend if it is required', async () => {
    const made = sheets()
    const { summary } = await made.measure(turns({ skill: 'sheets' }, total, 'It failed.'))
    expect(new Set(summary)).toEqual(new Set(['harness: room.paths']))

    const { room, told } = await made.measure(turns(), { room: { requires } })
    expect(room).toMatchObject({
      status: 'not-measured',
      reason: expect.stringMatching(/room.requires.*tinysheet.*room.paths/s),
    })
    expect(told).toEqual([])
  })
})

describe.skipIf(!hasSandbox)('a plugin with a start-up hook and an approval step', () => {
  const planner = () => product('planner', { product: { plugin: '.' } })

  test('loads as an install would, and gets its answer', async () => {
    const room = turns(
      { skill: 'planner:plan-first' },
      { mcp: 'plugin_planner_plans', tool: 'template' },
      {
        tool: 'Agent',
        input: {
          subagent_type: 'planner:checker',
          description: 'Check',
          prompt: 'Check the plan.',
          run_in_background: false,
        },
      },
      'The plan: one file. Shall I go ahead?',
      { write: 'hello.txt', text: 'Hello' },
    )
    const { told, summary, record, ...seen } = await planner().measure((each) =>
      each.system.includes('You check plans') ? 'Sound.' : room(each),
    )
    expect(seen.room).toMatchObject({ status: 'measured', used: { skills: ['plan-first', 'using-planner'] } })
    expect(told[0]!.text).toContain('Plan, then build this: a greeting in hello.txt')
    expect(told[0]!.text).toContain('Follow it even when')
    expect(told[0]!.text).not.toMatch(/QUESTIONS.md|Documentation that/)
    expect(told.at(-1)!.messages).toContainEqual(expect.stringContaining('Yes, go ahead with `hello.txt`.'))
    const { steps, messages, checks } = record()
    expect(messages.find(({ from }) => from === 'hook')!.text).toContain('Key: undefined. Host: false.')
    expect(steps.map(({ outcome }) => outcome)).toEqual(['ok', 'ok', 'ok', 'ok'])
    expect(checks).toMatchObject([{ result: 'met' }])
    expect(summary).toEqual([])
  })

  test('names ## Replies when those are left out', async () => {
    const made = planner()
    made.write({ 'scenarios/approve.md': made.read('scenarios/approve.md').replace(/## Replies.*?(?=## Must)/s, '') })
    const { summary } = await made.measure(
      turns({ skill: 'planner:plan-first' }, 'The plan: one file. Shall I go ahead?'),
    )
    expect(new Set(summary)).toEqual(new Set(['harness: ## Replies']))
  })
})

describe.skipIf(!hasSandbox)('an MCP server with a token and a service', () => {
  const TOKEN = 'tracker-token-123'
  const file = turns(
    { mcp: 'tracker', tool: 'list_issues' },
    { mcp: 'tracker', tool: 'create_issue', input: { title: 'Blank login' } },
  )

  async function tracker() {
    const issues: string[] = []
    const service = createServer(async (request, response) => {
      if (request.headers.authorization !== `Bearer ${TOKEN}`) return response.writeHead(401).end()
      if (request.method === 'POST') issues.push(await text(request))
      response.end(`As ${TOKEN}: ${issues.join()}`)
    })
    await once(service.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => void service.close())
    const host = `127.0.0.1:${(service.address() as any).port}`
    const settings = (server: object, more = {}) => ({
      product: {
        mcp: { tracker: { command: 'node', args: ['server.mjs'], ...server } },
        env: { TRACKER_URL: `http://${host}/issues`, TRACKER_TOKEN: TOKEN },
        // The second name makes it a live service. Nothing connects to it.
        network: [host, 'tracker.example'],
        probe: ['node', 'server.mjs', 'ping'],
        ...more,
      },
    })
    return { ...product('tracker', settings({})), issues, settings, host }
  }

  test('writes when allowed, and is replayed with no account', async () => {
    const { measure, settings, issues, read, dir } = await tracker()
    const live = await measure(file, settings({ allow: ['create_issue'], record: 'answers.json' }))
    const outputs = live.record().steps.map(({ output }) => output)
    expect([live.room.status, live.summary, issues]).toEqual(['measured', [], ['Blank login']])
    expect(outputs[1]).toBe('As [masked:TRACKER_TOKEN]: Blank login')
    const saved = globSync(['.quality-loop/**', 'answers.json'], { cwd: dir, dot: true })
    expect(saved.filter((path) => read(path).includes(TOKEN))).toEqual([])

    const replayed = await measure(file, settings({ replay: 'answers.json' }, { env: {}, network: [] }))
    expect(replayed.record().steps.map(({ output }) => output)).toEqual(outputs)
    expect(issues).toHaveLength(1)
  })

  test('names allow, product.network or product.env when that is left out', async () => {
    const { measure, settings, issues, host } = await tracker()
    const unallowed = await measure(file)
    expect([unallowed.summary, issues]).toEqual([['harness: product.mcp.tracker.allow'], []])

    const offline = await measure(file, settings({}, { network: [], probe: undefined }))
    expect(offline.room).toMatchObject({
      status: 'not-measured',
      reason: expect.stringContaining('Add it to product.network'),
    })
    expect(offline.findings.filter(({ kind }) => kind !== 'harness')).toEqual([])

    const { room, told } = await measure(file, settings({}, { env: { TRACKER_URL: `http://${host}/issues` } }))
    expect(room).toMatchObject({
      status: 'not-measured',
      reason: expect.stringMatching(/product.probe failed.*401.*product.env/s),
    })
    expect(told).toEqual([])
  })
})

describe.skipIf(!hasSandbox)('a guidance skill with a starting repository', () => {
  const guide = () =>
    product('guide', {
      product: { skills: ['skill'], instructions: ['AGENTS.md'] },
      files: { '.': 'start' },
      setup: { command: ['sh', '-c', 'git init -q && git add . && git commit -qm Start'], shared: true },
      room: { shell: true },
    })
  const work = turns(
    { skill: 'fast-fetching' },
    { read: 'src/load.js' },
    { write: 'src/load.js', text: 'export const load = (api) => Promise.all([api.user(), api.orders()])\n' },
    { shell: 'mkdir dist && touch dist/a dist/b && git commit -qam Faster && git log --format=%s' },
  )

  test('starts from the set-up, with instructions that the baseline lacks', async () => {
    const made = guide()
    const script: Script = (each) => (each.turn === 0 && !each.tools.includes('Skill') ? { shell: 'true' } : work(each))
    const { told, summary } = await made.measure(script, { baseline: true })
    const { steps, changes } = made.record(made.findings().rooms.find(({ arm }) => arm === 'product')!)
    expect(steps[3]!.output).toBe('Faster\nStart')
    expect(changes.filter(({ path }) => !path.startsWith('.git')).map(({ path, form }) => `${path} ${form}`)).toEqual([
      'dist ignored',
      'src/load.js text',
    ])
    const arms = told
      .filter(({ turn }) => turn === 0)
      .map(({ text }) => ['Run the tests before', 'two spaces'].map((rule) => text.includes(rule)))
    expect(arms.toSorted()).toEqual([
      [false, true],
      [true, true],
    ])
    expect(summary).toEqual([])
  })

  test('names files, setup or room.shell when that is left out', async () => {
    const { measure } = guide()
    expect(new Set((await measure(work, { room: {} })).summary)).toEqual(new Set(['harness: room.shell']))
    expect(new Set((await measure(work, { setup: undefined })).summary)).toEqual(new Set(['harness: setup']))
    const lost = turns({ skill: 'fast-fetching' }, { read: 'src/load.js' }, 'There is no such file.')
    expect(new Set((await measure(lost, { setup: undefined, files: {} })).summary)).toEqual(new Set(['harness: files']))
  })
})
