import { existsSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { spawn } from '@lydell/node-pty'
import stripAnsi from 'strip-ansi'
import { expect, onTestFinished, test } from 'vitest'
import { byPrompt, turns } from '../../src/scripted/index.ts'
import { configText, project, scenario, SKILL, toyProject } from '../support/project.ts'

/** Vitest in a real terminal. `until` waits for new output that matches, and gives all of it. */
function watch(made, ...args: string[]) {
  const [node, ...rest] = [...made.vitestCommand, '--project', 'quality-loop', ...args]
  const pty = spawn(node, rest, { cwd: made.dir, env: { ...made.env, TERM: 'xterm' }, cols: 160, rows: 50 })
  const exited = new Promise((resolve) => pty.onExit(resolve))
  onTestFinished(async () => void (pty.kill('SIGKILL'), await exited))
  let unread = ''
  pty.onData((data) => (unread += data))
  const until = async (pattern = /Waiting for a save.*quit\./) => {
    await expect.poll(() => stripAnsi(unread), { timeout: 90_000 }).toMatch(pattern)
    const text = stripAnsi(unread)
    const { index, 0: match } = pattern.exec(text)!
    unread = text.slice(index + match.length)
    return text.slice(0, index + match.length)
  }
  return { until, press: (key: string) => pty.write(key), exited }
}

test('mending the toy takes a finding to not seen, the key to gone, and undoing it to back', async () => {
  const made = toyProject({ operator: false })
  const skill = 'toy/skills/greeter/SKILL.md'
  const original = made.read(skill)
  const status = () => made.findings().findings.map((finding) => finding.status)
  const { until, press, exited } = watch(made, '--watch', 'contact')
  await until()
  expect(status()).toEqual(['new'])

  made.write({ [`${skill}.tmp`]: original.replace('`French`', '`fr`') })
  renameSync(join(made.dir, `${skill}.tmp`), join(made.dir, skill))
  expect(await until()).toMatch(/1 not seen[^]*Press c to confirm what was not seen: \d rooms, about \$/)
  expect(status()).toEqual(['not-seen'])

  press('c')
  expect(await until()).toContain('1 gone')
  expect(status()).toEqual(['gone'])

  made.write({ [skill]: original })
  expect(await until()).toMatch(/reused[^]*1 back/)
  expect(status()).toEqual(['back'])
  press('q')
  expect(await exited).toMatchObject({ exitCode: 0 })
})

test('a save runs only what it can affect, and what a run or a build writes runs nothing', async () => {
  const build = ['sh', '-c', 'test ! -e broken.js || { echo syntax error; exit 1; }; date +%N > built.js']
  const options = {
    product: { skills: ['a', 'b'], build },
    operator: false,
    teardown: ['sh', '-c', 'date +%N > "$0"/last.json'],
  }
  const made = project(
    {
      'a/SKILL.md': SKILL,
      'b/SKILL.md': SKILL.replace('greeter', 'other'),
      'scenarios/one.md': scenario('Task one.'),
      'scenarios/two.md': scenario('Task two.'),
    },
    options,
  )
  options.teardown.push(made.dir)
  made.write({ 'vitest.config.mjs': configText(options) })
  let hangs = false
  const one = (conversation) => (hangs ? { hang: true as const } : turns({ skill: 'greeter' })(conversation))
  const model = await made.serve(byPrompt({ one, two: turns({ skill: 'other' }), three: turns() }))
  const { until } = watch(made, '--watch')
  const ran = async (change) => {
    made.write(change)
    const names = /Running (.*)/.exec(await until(/Running [^]*?Waiting for a save/))![1]
    return names.trim().split(', ').toSorted()
  }
  await until()
  expect(await ran({ 'b/notes.md': 'More.' })).toEqual(['two'])
  expect(await ran({ 'scenarios/three.md': scenario('Task three.') })).toEqual(['three'])
  rmSync(join(made.dir, 'b/notes.md'))
  expect(await ran({})).toEqual(['two'])

  hangs = true
  const before = model.requests.length
  made.write({ 'scenarios/one.md': scenario('Task one, slowly.') })
  await until(/Running one/)
  await expect.poll(() => model.requests.length, { timeout: 60_000 }).toBeGreaterThan(before)
  hangs = false
  expect(await ran({ 'scenarios/one.md': scenario('Task one, quickly.') })).toEqual(['one'])
  expect(made.findings().rooms.map(({ status }) => status)).toEqual(['measured', 'measured', 'measured'])

  made.write({ 'broken.js': '' })
  await until(/syntax error[^]*Waiting for a save/)
  rmSync(join(made.dir, 'broken.js'))
  expect(await ran({})).toEqual(['one', 'three', 'two'])
  expect(await ran({ 'scenarios/two.md': scenario('Task two, again.') })).toEqual(['two'])
})

/** A config whose agent starts no process. */
const quickConfig = (options: object) => `import { qualityLoop } from 'quality-loop'
const send = async () => ({ status: 'finished', reply: 'Done.' })
const agent = { name: 'own', locate: async () => ({ version: '1' }), start: async () => ({ send, close: async () => {} }) }
export default { test: { projects: [qualityLoop({ room: { agent }, operator: false, ...${JSON.stringify(options)} })] } }`

test('a save during the build is built before any room starts', async () => {
  const script = 'cp main.js .built; touch .building; until [ -e .go ]; do sleep 0.05; done'
  const product = { skills: ['skill'], build: ['sh', '-c', script] }
  const files = { 'skill/SKILL.md': SKILL, 'main.js': 'old', 'scenarios/one.md': scenario('Task.') }
  const made = project({ ...files, 'vitest.config.mjs': quickConfig({ product }) })
  const { until } = watch(made, '--watch')
  await expect.poll(() => existsSync(join(made.dir, '.building')), { timeout: 60_000 }).toBe(true)
  made.write({ 'main.js': 'new', '.go': '' })
  expect(await until()).not.toMatch(/Running|changed/)
  expect(made.read('.built')).toBe('new')
  made.write({ 'main.js': 'old' })
  expect(await until(/Running one[^]*Waiting for a save/)).not.toContain('reused')
})

test('what a teardown rewrites and a saved README wait for a key, and a deleted scenario leaves the reports', async () => {
  const teardown = ['sh', '-c', 'date +%N | tee made.js >> skill/SKILL.md']
  const product = { skills: ['skill'], cli: { tool: ['node', 'main.js'] } }
  const scenarios = { 'scenarios/one.md': scenario('Task one.'), 'scenarios/two.md': scenario('Task two.') }
  const made = project({ ...scenarios, 'main.js': '', 'vitest.config.mjs': quickConfig({ product, teardown }) })
  const { until, press } = watch(made, '--watch')
  const first = await until()
  expect(first).toMatch(/made\.js.* changed\. If that matters, press y to run 2 rooms/)
  expect(first).not.toContain('Running')
  press('y')
  await until(/Running [^]*2 of 2 rooms measured[^]*Waiting for a save/)

  made.write({ 'README.md': 'Words.' })
  expect(await until(/(?:README\.md|\d more) changed/)).not.toContain('Running')
  rmSync(join(made.dir, 'scenarios/two.md'))
  expect(await until(/press y to run 1 room/)).not.toContain('Running')
  expect(made.findings().rooms.map((room) => room.scenario)).toEqual(['one'])
  made.write({ 'main.js': '// Edited.' })
  await until(/Running one/)
})

test('on a model that costs money, a save or an edit of the config waits for a key, and so does a spent budget', async () => {
  // An agent of the user's own, which is not the scripted model.
  const config = (maxTurns) => `import { qualityLoop } from 'quality-loop'
const send = task => async () => (task.onEvent({ type: 'cost', totalUsd: 1 }), { status: 'finished', reply: 'Done.' })
const agent = { name: 'own', locate: async () => ({ version: '1' }), start: async task => ({ send: send(task), close: async () => {} }) }
export default { test: { projects: [qualityLoop({ product: { skills: ['skill'] }, room: { agent, maxTurns: ${maxTurns} }, operator: false, budget: 2 })] } }`
  const made = project({ 'scenarios/one.md': scenario('Task.'), 'vitest.config.mjs': config(5) })
  const { until, press } = watch(made)
  expect(await until()).toContain('Spent so far: $1.00')
  made.write({ 'scenarios/one.md': scenario('Another task.') })
  await until(/That save affects one\.\s+Press y to run 1 room, about \$1\.00\./)
  // A letter typed into a pattern is no key.
  press('t')
  await until(/Input test name pattern/)
  press('y')
  await until(/matches no results/)
  press('\x03')
  made.write({ 'scenarios/two.md': scenario('A second task.') })
  expect(await until(/That save affects .*two/)).not.toContain('Running')
  rmSync(join(made.dir, 'scenarios/two.md'))
  await until(/That save affects one\./)
  press('y')
  expect(await until()).toContain('Spent so far: $2.00')
  made.write({ 'vitest.config.mjs': config('5, maxTurn: 6') })
  await until(/Did you mean "maxTurns"/)
  made.write({ 'vitest.config.mjs': config('5, modle: "m"') })
  await until(/Did you mean "model"/)
  made.write({ 'vitest.config.mjs': config(6) })
  expect(await until(/Press y .* The budget of \$2\.00 is spent/)).not.toContain('Running')
  press('y')
  expect(await until()).toContain('Spent so far: $3.00')
  made.write({ 'scenarios/one.md': scenario('Task {{n}}.', 'variants = [{ n = "1" }, { n = "2" }]') })
  await until(/Press y to run 2 rooms/)
  press('y')
  await until(/Stopped by the budget[^]*Waiting to run: one\.\s+Press y/)
  press('y')
  expect(await until()).toContain('2 of 2 rooms measured')
})

test.for([
  ['Ctrl-C', '\x03'],
  ['q', 'q'],
])('%s stops every room at once, though Vitest is waiting on one that is still in line', async ([, key]) => {
  // Vitest takes the largest file first, and rooms start in the order of their names.
  const files = { 'scenarios/a.md': scenario('Task.'), 'scenarios/b.md': scenario('A much longer task.') }
  const made = project(files, { operator: false, concurrency: 1 })
  const model = await made.serve(() => ({ hang: true }))
  const { until, press } = watch(made, '--watch')
  await expect.poll(() => model.requests.length, { timeout: 60_000 }).toBeGreaterThan(0)
  press(key!)
  await until(/0 of 2 rooms measured/)
  expect(made.findings().rooms.map(({ reason }) => reason)).toEqual(Array(2).fill('The run was interrupted.'))
})
