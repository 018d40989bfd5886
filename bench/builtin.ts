// 200 builtin rooms at once beside one, through Vitest: no shell, 4 turns at 1,000 ms a model call, and a review.
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, symlinkSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { execa } from 'execa'
import { saveText } from '../src/base/disk.ts'
import { packageFile, packageRoot } from '../src/base/paths.ts'
import type { Findings } from '../src/findings/published.ts'
import { roles, signalsAsFindings, startScriptedModel, turns } from '../src/scripted/index.ts'

const ROUNDS = 3
const room = turns({ skill: 'greeter' }, { write: 'hello.txt', text: 'Hello, Dana.\n' }, { read: 'hello.txt' }, 'Done.')
const model = await startScriptedModel(
  { script: roles({ room, operator: signalsAsFindings() }), latency: 1000 },
  { keep: false },
)

const ones: Timed[] = []
const manys: Timed[] = []
for (let round = 0; round < ROUNDS; round++) {
  ones.push(await timeRun(1, 1))
  manys.push(await timeRun(10, 20))
}
await model.close()
const [one, many] = [median(ones), median(manys)]
console.log(`Median of ${ROUNDS}:`)
console.log(`  1 room     ${one.seconds.toFixed(2)} s  ${one.peakMb} MB`)
console.log(
  `  200 rooms  ${many.seconds.toFixed(2)} s  ${many.peakMb} MB  ${(many.seconds / one.seconds).toFixed(2)} times one room`,
)

interface Timed {
  seconds: number
  peakMb: number
}

function median(runs: Timed[]): Timed {
  return runs.toSorted((a, b) => a.seconds - b.seconds)[Math.floor(runs.length / 2)]!
}

async function timeRun(scenarios: number, repeat: number): Promise<Timed> {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), 'bench-')))
  try {
    await writeProject(dir, scenarios, repeat)
    const env = { PATH: process.env.PATH, HOME: dir, ...model.env }
    const vitest = [packageFile('node_modules/vitest/vitest.mjs'), 'run', '--project', 'quality-loop']
    const { durationMs } = await execa(process.execPath, vitest, { cwd: dir, env, extendEnv: false })
    const { rooms } = JSON.parse(readFileSync(join(dir, '.quality-loop/findings.json'), 'utf8')) as Findings
    const measured = rooms.filter(({ status }) => status === 'measured').length
    if (measured !== scenarios * repeat) throw new Error(`Only ${measured} rooms were measured.`)
    return { seconds: durationMs / 1000, peakMb: Math.round(Number(readFileSync(join(dir, 'peak'), 'utf8')) / 1024) }
  } finally {
    rmSync(dir, { recursive: true })
  }
}

async function writeProject(dir: string, scenarios: number, repeat: number): Promise<void> {
  const role = { agent: 'builtin' }
  const options = { product: { skills: ['skill'] }, room: role, operator: role, repeat, concurrency: 200, budget: 100 }
  // Rooms and Vitest's workers all live in the one process, so its peak is the run's.
  const config = `import { writeFileSync } from 'node:fs'
import { qualityLoop } from 'quality-loop'
process.on('exit', () => writeFileSync('peak', String(process.resourceUsage().maxRSS)))
export default { test: { projects: [qualityLoop(${JSON.stringify(options)})] } }`
  await saveText(join(dir, 'vitest.config.mjs'), config)
  await saveText(
    join(dir, 'skill/SKILL.md'),
    '---\nname: greeter\ndescription: Greets people.\n---\nSay hello by name.\n',
  )
  for (let index = 1; index <= scenarios; index++) {
    await saveText(
      join(dir, `scenarios/${index}.md`),
      '## Prompt\n\nGreet Dana in a file.\n\n## Must\n\n- It names her.\n',
    )
  }
  mkdirSync(join(dir, 'node_modules'))
  symlinkSync(packageRoot, join(dir, 'node_modules/quality-loop'))
  symlinkSync(packageFile('node_modules/vitest'), join(dir, 'node_modules/vitest'))
}
