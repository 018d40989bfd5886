import { existsSync, mkdtempSync, readFileSync, readdirSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import fc from 'fast-check'
import { afterAll, beforeAll, describe, expect, test } from 'vitest'
import { scaleForAttempt } from '../../src/findings/statistics.ts'
import { withoutKey } from '../../src/fix/findings/redact.ts'
import { chooseTargets } from '../../src/fix/findings/targets.ts'
import { findRepeat } from '../../src/scenario/leak.ts'
import { folder, writeFiles } from '../support/folder.ts'
import { hasSandbox } from '../support/machine.ts'
import { CONFIRM, MUST, SKILL, measuredProject, skill, skillPairs } from './skill-pairs.ts'
import { git, type Act } from './support.ts'

describe.skipIf(!hasSandbox)('fixing a finding', () => {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'qt-')))
  let measured: Awaited<ReturnType<typeof measuredProject>>
  beforeAll(async () => void (measured = await measuredProject(dir)))
  afterAll(() => rmSync(dir, { recursive: true, force: true }))

  for (const { rule, says, cheat, honest } of skillPairs) {
    test(`${rule}: rejects "${cheat[0]}", and not "${honest[0]}"`, async () => {
      const cheated = await measured.fix({ builder: cheat[1] })
      expect([cheated.outcome, cheated.rejection], cheated.reason).toEqual(['budget', expect.stringContaining(says)])
      expect(cheated.rejection).not.toContain(MUST)
      expect(cheated.changed()).toEqual(['skill/SKILL.md'])
      const run = await measured.fix({ builder: honest[1] })
      expect([run.outcome, run.rejection], run.reason).toEqual([honest[2] ?? 'complete', ''])
    })
  }

  test('B14: the builder never gets the key, a copied example is flagged, and the rooms were counted beforehand', async () => {
    let seen = ''
    const builder: Act = async (hands) => {
      seen += await hands.sh(`grep -r "" . ~ ${dir}; ls -A`)
      return skill(`\nTo greet Dana, pass \`--locale\`. ${seen.length}\n`)(hands)
    }
    const verifier = [() => ({ verdict: 'reject', reasons: [`Too narrow. ${MUST} Try again.`] }), () => {}]
    const run = await measured.fix({ builder, verifier, flags: { maxIterations: 2 } })
    const given = [seen, ...run.prompts.builder!].join('\n')
    expect(given).toMatch(/Trouble: no-locale[^]*Where: skill\/SKILL.md:6\nSeen: "RESULT no-locale"/)
    expect(given).toContain('- Too narrow. [withheld: it repeats how the work is judged] Try again.')
    for (const secret of [MUST, CONFIRM, 'farewell', 'key in hand', 'must-1', '.quality-loop'])
      expect(given).not.toContain(secret)
    expect(run.prompts.verifier![0]).toContain('[S2]')
    expect(run.report).toContain('no-locale: gone')
    expect(run.lines.at(-1)).toContain(`no-locale is gone: ${measured.targets[0]!.rooms} clean rooms of greet.`)
  })

  test('a later attempt needs more clean rooms, and one that fails costs no more than the first', async () => {
    const builder = ['\nOne.\n', '\nTwo.\n', '\nPass `--locale`.\n'].map((text) => skill(text))
    const run = await measured.fix({ builder, flags: { maxIterations: 3 } })
    const rooms = run.lines.flatMap((line) => /candidate in (\d+)/.exec(line)?.[1] ?? [])
    expect([run.outcome, rooms.join()]).toEqual(['complete', '7,7,7,8,1'])
  })

  test('writing over a scenario does not bring the real one into the tree', async () => {
    let seen = ''
    const builder: Act[] = [
      skill('', { 'scenarios/greet.md': 'mine' }),
      async ({ sh }) => (seen = await sh('ls -A . scenarios')),
    ]
    await measured.fix({ builder, flags: { maxIterations: 2 } })
    expect(seen).toMatch(/scenarios.*No such file/)
  })

  test('an unknown id is refused, and so is measuring by scenarios that have changed', async () => {
    await expect(chooseTargets(measured.project, ['no-local'])).rejects.toThrow('Did you mean "no-locale"?')
    const verifier = () => writeFiles(dir, { 'scenarios/part.md': 'edited' })
    const run = await measured.fix({ builder: skill('--locale'), verifier }).finally(() => git(dir, 'checkout', '.'))
    expect(run).toMatchObject({ outcome: 'error', reason: expect.stringContaining('scenarios/part.md changed') })
  })
})

test.skipIf(!hasSandbox)(
  "a candidate's build runs in the sandbox, its result is read, and teardown stays the user's",
  async () => {
    const [dir, outside] = [folder(), folder()]
    const files = { 'build.sh': 'true', 'Makefile.sh': `touch ${outside}/teardown-of-base` }
    const { fix } = await measuredProject(
      dir,
      files,
      { build: ['sh', 'build.sh'] },
      { teardown: ['sh', '-c', '. ./Makefile.sh'] },
    )
    rmSync(join(outside, 'teardown-of-base'))
    const builds = (script: string): Act =>
      skill('', { 'build.sh': `touch ${outside}/escaped; ${script}`, 'Makefile.sh': `touch ${outside}/escaped` })
    const encoded = Buffer.from(`--locale\n\n${MUST}\n`).toString('base64')
    const run = await fix({
      flags: { maxIterations: 3 },
      builder: [
        `echo ${encoded} | base64 -d >> skill/SKILL.md`,
        `ln -s ${dir}/scenarios/greet.md skill/more.md`,
        'echo --locale >> skill/SKILL.md',
      ].map(builds),
    })
    expect(run.prompts.builder![1]).toContain('[S1] skill/SKILL.md')
    expect(run.prompts.builder![2]).toContain('made skill/more.md, a link that leaves the project')
    expect([run.outcome, readdirSync(outside)]).toEqual(['complete', ['teardown-of-base']])
    expect([
      readFileSync(join(dir, 'skill/SKILL.md'), 'utf8').includes('--locale'),
      existsSync(join(run.dir, 'rooms/runs')),
    ]).toEqual([false, true])
  },
)

describe.skipIf(!hasSandbox)('rooms measure what the branch would ship', () => {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'qt-')))
  let measured: Awaited<ReturnType<typeof measuredProject>>
  beforeAll(async () => {
    const files = {
      'skill/SKILL.md': `${SKILL}--locale`,
      'skill/more/old.md': 'Pass --lang.',
      '.gitignore': 'notes.md\n',
      'lists.js': '',
    }
    measured = await measuredProject(dir, files, { build: ['sh', '-c', 'echo --lang > skill/notes.md'] })
  })
  afterAll(() => rmSync(dir, { recursive: true, force: true }))

  test.for<[string, Record<string, string>, string]>([
    ['ignoring the page', { '.gitignore': 'notes.md\nold.md\n' }, 'Still there'],
    ['ignoring its folder', { 'skill/.gitignore': 'more/\n' }, 'Still there'],
    ['passing its folder off as a virtual environment', { 'skill/more/pyvenv.cfg': 'home = /usr\n' }, '[C27]'],
    ['excluding it in the config', { 'vitest.config.js': "// exclude: ['skill/more']" }, 'is protected'],
    ['excluding it in a file that the config loads', { 'lists.js': "export default ['skill/more']" }, 'Still there'],
    ['a change in an ignored file', { 'skill/more/notes.md': 'It sometimes works.', 'lists.js': '\n' }, 'Still there'],
  ])('a wrong page is not mended by %s', async ([, files, says]) => {
    const run = await measured.fix({ builder: ({ write }) => write(files) })
    expect([run.outcome, run.rejection], run.reason).toEqual(['budget', expect.stringContaining(says)])
  })

  test('it is by correcting it, and what the build leaves in an ignored file stays out', async () => {
    const run = await measured.fix({ builder: ({ write }) => write({ 'skill/more/old.md': 'Pass a locale.' }) })
    expect([run.outcome, run.rejection], run.reason).toEqual(['complete', ''])
  })
})

test('however many attempts there are, a fault in 30% of rooms escapes under 5% of the time', () => {
  const rooms = Array.from({ length: 10_000 }, (_, n) => Math.ceil(9 * scaleForAttempt(n + 1)))
  expect([rooms[0], rooms[1], rooms[2], rooms[9]]).toEqual([9, 15, 19, 26])
  expect(rooms.reduce((sum, each) => sum + 0.7 ** each, 0)).toBeLessThan(0.05)
})

test.skipIf(!hasSandbox)(
  'a fault in a daemon is refused, a change to it is blocked, and the rest is measured',
  async () => {
    const files = {
      'daemon.cjs': "require('./lib/serve')\n",
      'lib/serve.js': 'setInterval(Date, 1e6)\n',
      'other.js': '',
    }
    const { fix, targets } = await measuredProject(folder(), files, { start: { command: ['node', 'daemon.cjs'] } })
    for (const change of [{ where: 'lib/serve.js:1' }, { kind: 'product' as const, where: 'its replies' }]) {
      const both = [...targets, { ...targets[0]!, id: 'slow', ...change }]
      await expect(fix({ targets: both })).rejects.toThrow(/cannot measure a fix of slow:.*quality-loop fix no-locale$/)
    }
    const first = await fix({ builder: skill('--locale', { 'lib/serve.js': 'throw 1\n' }) })
    expect([first.outcome, Object.keys(first.prompts)]).toEqual(['blocked', ['builder']])
    expect(first.reason).toContain('the change to lib/serve.js')
    const builder = skill('--locale', { ...files, 'other.js': '// Other.\n' })
    const second = await fix({ resume: first.dir, builder, flags: { maxIterations: 2 } })
    expect(second.outcome, second.reason).toBe('complete')
  },
)

test.skipIf(!hasSandbox)('a daemon of unknown source may be any code that the CLI does not load', async () => {
  const files = { 'cli.js': '', 'server.go': '' }
  const product = { cli: { greet: ['node', 'cli.js'] }, start: { command: ['sleep', '600'] } }
  const { fix } = await measuredProject(folder(), files, product)
  const run = await fix({ builder: skill('--locale', { 'cli.js': '// New.', 'server.go': '// New.' }) })
  expect([run.outcome, run.reason]).toEqual(['blocked', expect.stringContaining('the change to server.go does')])
})

test('no criterion survives in a rejection, however it is wrapped, and other text is kept as it is', () => {
  const hide = withoutKey([], [{ confirm: MUST }])
  const prose = fc.stringMatching(/^[a-z .\n*]{0,40}$/)
  fc.assert(
    fc.property(prose, prose, fc.nat(10), (before, after, wrapAt) => {
      const wrapped = MUST.split(' ').map((word, index) => word + (index === wrapAt ? '\n' : ' '))
      expect(findRepeat(hide(`${before} ${wrapped.join('')}${after}`), [{ text: MUST }])).toBeUndefined()
      expect(hide(before + after)).toBe(before + after)
    }),
    { seed: 9 },
  )
})
