// `npm run bench -- watch [SAVES]`: 50 scenarios over 10 skills under watch, and one skill's body saved again and again.
import { writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { execa } from 'execa'
import { roles, signalsAsFindings, startScriptedModel, turns, type Script } from '../src/scripted/index.ts'
import { environment, numbers, ourProject, SKILL, VITEST } from './workload.ts'

const [SCENARIOS, SKILLS] = [50, 10]
const TIMED_SAVES = 5
const saves = Number(process.argv[2] ?? 100)

const skillOf = (scenario: number): number => (scenario % SKILLS) + 1
const skillFile = (skill: number): string => `skills/greeter-${skill}/SKILL.md`
const skillText = (skill: number, edit: number): string =>
  `${SKILL.replace('greeter', `greeter-${skill}`)}\nThis is edit ${edit}.\n`

/** The rooms that have asked the model since the last save. */
let asked: { scenario: number; at: number }[] = []
const room: Script = (conversation) => {
  const scenario = Number(/number (\d+)/.exec(conversation.messages.join())?.[1])
  if (conversation.turn === 0) asked.push({ scenario, at: performance.now() })
  return turns({ skill: `greeter-${skillOf(scenario)}` }, 'Hello!')(conversation)
}
const model = await startScriptedModel({ script: roles({ room, operator: signalsAsFindings() }) }, { keep: false })

console.log(`${SCENARIOS} scenarios over ${SKILLS} skills, on the scripted model. Each save edits one skill's body.`)
const real = await watch('claude', TIMED_SAVES)
console.log(`\nWith claude, each of ${TIMED_SAVES} saves ran that skill's ${SCENARIOS / SKILLS} rooms and no other.`)
console.log(`From the save to the first model request: ${real.map(({ firstMs }) => firstMs.toFixed(0)).join(', ')} ms`)
console.log(`Median: ${median(real, 'firstMs')} ms`)

const long = await watch('builtin', saves)
console.log(`\nWith builtin, which starts no process, over ${saves} saves (medians):`)
for (const [which, some] of Object.entries({ First: long.slice(0, 10), Last: long.slice(-10) })) {
  const times = `${median(some, 'firstMs')} ms to the first request, ${median(some, 'wholeMs')} ms to the summary`
  console.log(`${which} ${some.length}: ${times}, ${median(some, 'megabytes')} MB`)
}
await model.close()

interface Save {
  firstMs: number
  wholeMs: number
  megabytes: number
}

/** Starts a watch, lets it run everything once, and times each save after that. */
async function watch(agent: string, amount: number): Promise<Save[]> {
  const skills = numbers(SKILLS).map((skill) => dirname(skillFile(skill)))
  const options = { product: { skills }, room: { agent }, operator: { agent }, budget: 1000 }
  const files = Object.fromEntries(numbers(SKILLS).map((skill) => [skillFile(skill), skillText(skill, 0)]))
  const cwd = ourProject(SCENARIOS, { options, files })
  const [node = '', ...args] = VITEST.map((word) => (word === 'run' ? '--watch' : word))
  const vitest = execa(node, args, { cwd, env: environment(model), extendEnv: false, all: true, reject: false })
  const lines = vitest.iterable({ from: 'all' })
  const idle = async (): Promise<void> => {
    let hasRun = false
    for (let line = await lines.next(); !line.done; line = await lines.next()) {
      hasRun ||= line.value.startsWith('Report ')
      if (hasRun && line.value.startsWith('Waiting for a save')) return
    }
    throw new Error(`The watch ended:\n${(await vitest).all}`)
  }
  try {
    await idle()
    const timed: Save[] = []
    for (const edit of numbers(amount)) {
      const skill = skillOf(edit)
      asked = []
      const savedAt = performance.now()
      writeFileSync(join(cwd, skillFile(skill)), skillText(skill, edit))
      await idle()
      expectRoomsOf(skill)
      const wholeMs = performance.now() - savedAt
      const { stdout: kilobytes } = await execa('ps', ['-o', 'rss=', '-p', `${vitest.pid}`])
      timed.push({ firstMs: asked[0]!.at - savedAt, wholeMs, megabytes: Number(kilobytes) / 1024 })
    }
    return timed
  } finally {
    vitest.kill()
    await vitest
  }
}

function expectRoomsOf(skill: number): void {
  const ran = asked.map(({ scenario }) => scenario).toSorted((a, b) => a - b)
  const wanted = numbers(SCENARIOS).filter((scenario) => skillOf(scenario) === skill)
  if (ran.join() !== wanted.join()) throw new Error(`A save should have run ${wanted.join()}, and ran ${ran.join()}.`)
}

function median(timed: Save[], key: keyof Save): string {
  return timed
    .map((save) => save[key])
    .toSorted((a, b) => a - b)
    [timed.length >> 1]!.toFixed(0)
}
