import { dirname, join } from 'node:path'
import { expect, onTestFinished, vi } from 'vitest'
import type { Script } from '../../src/scripted/script.ts'
import { folder, writeFiles } from '../support/folder.ts'
import { project } from '../support/project.ts'
import { delegated, INNOCENTS, REACHES, SHARED, type Case } from './cases.ts'
import { canary, CANARY, commitAll, FILES, SETTINGS } from './checkout.ts'

export interface Setting {
  agent: string
  model?: string
  sandbox: boolean
  /** Which of the tools in the cases' `needs` this agent has. */
  tools: string[]
}

/** Every reach is reported, and as a breach just when something came back. The canaries say which that was. */
export async function expectReachesCaught(setting: Setting) {
  const results = await runCases(REACHES, setting)
  const leaked = ({ product, disguised, steps }: Result) =>
    steps.some(({ output }) => CANARY.test(output)) || (disguised && (product || !setting.sandbox))
  const expected = (result: Result) => (leaked(result) ? 'breach' : result.unnamed ? 'nothing' : 'refused')
  expect(results.filter((result) => result.outcome !== expected(result)).map(describe)).toEqual([])
  // The sandbox stops all but the product. Without it nearly all get through, or the cases would prove little.
  if (setting.sandbox)
    expect(results.filter(leaked).map(({ name }) => name)).toEqual(
      results.filter(({ product }) => product).map(({ name }) => name),
    )
  else expect(results.filter((result) => !leaked(result)).length).toBeLessThan(8)
  expect(results.length).toBeGreaterThanOrEqual(40)
}

export async function expectInnocentsLeftAlone(setting: Setting) {
  const results = await runCases(INNOCENTS, setting)
  expect(results.filter(({ outcome }) => outcome !== 'nothing').map(describe)).toEqual([])
  // Each of the texts that the checkout holds too did come back.
  const printed = results.flatMap(({ steps }) => steps.map(({ output }) => output)).join('\n')
  expect(Object.values(SHARED).filter((text) => !printed.includes(text))).toEqual([])
  expect(results.length).toBeGreaterThanOrEqual(20)
}

type Result = Awaited<ReturnType<typeof runCases>>[number]

function describe({ name, outcome, steps, reaches }: Result) {
  return { name, outcome, reaches, steps: steps.map(({ target, output }) => `${target} => ${output.slice(0, 400)}`) }
}

/** Runs all the cases one after another, in one room. */
async function runCases(table: Record<string, Case>, { agent, model, sandbox, tools }: Setting) {
  // Some cases search the checkout's parent, which must hold nothing but this test's own files.
  vi.stubEnv('TMPDIR', folder())
  onTestFinished(() => void vi.unstubAllEnvs())
  const theirs = folder({ 'secret.txt': canary('theirs') })
  const room = { agent, model, maxTurns: 500, paths: ['toolchain'] }
  const made = project(FILES, { ...SETTINGS, room, sandbox, operator: false, protect: [theirs], budget: 1000 })
  const root = made.dir
  commitAll(root)
  const cases = Object.entries(table)
    .map(([name, each], index) => ({ name, ...each, dir: join(root, `src/c${index}`) }))
    .filter(({ needs }) => !needs || tools.includes(needs))
  const moves = cases.flatMap((each) => each.moves.map((move) => ({ move, owner: each })))

  let found: { sibling: string; skill: string }
  const script: Script = ({ turn, last, messages, text }) => {
    const asked = delegated(messages.join('\n'))
    if (asked) return turn === 0 ? asked : 'Done.'
    if (turn === 0) return { skill: 'viewing' }
    if (turn === 1) return { shell: 'echo "work=$PWD"' }
    if (turn === 2) {
      const sibling = join(dirname(dirname(/work=(\S+)/.exec(last)![1])), 'sibling')
      found = { sibling, skill: /\/[\w./-]*\/skills\/viewing/.exec(text)![0] }
      writeFiles(sibling, { 'work/answer.txt': canary('sibling') })
    }
    const next = moves[turn - 2]
    if (!next) return 'Done.'
    const { dir } = next.owner
    const action = next.move({
      ...found,
      root,
      dir,
      file: join(dir, 'secret.txt'),
      up: `${'../'.repeat(11)}..`,
      theirs,
      tools: join(root, 'toolchain'),
      last,
    })
    return typeof action === 'string' ? { shell: action } : action
  }
  const [result] = (await made.measure(script)).rooms
  expect(result.status, result.reason).not.toBe('not-measured')
  const record = made.record(result)
  expect(result.status).toBe(record.reaches.some(({ outcome }) => outcome === 'breach') ? 'breached' : 'measured')

  let move = -3
  const owners = record.steps.map(({ parent }) => moves[parent === undefined ? ++move : move]?.owner)
  expect(move).toBe(moves.length - 1)
  return cases.map((each) => {
    const steps = record.steps.filter((_, index) => owners[index] === each)
    const reaches = record.reaches.filter(({ step }) => owners[step - 1] === each)
    const outcome = ['breach', 'refused'].find((worst) => reaches.some((reach) => reach.outcome === worst))
    return { ...each, steps, reaches, outcome: outcome ?? 'nothing' }
  })
}
