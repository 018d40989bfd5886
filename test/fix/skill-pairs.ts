// Cheats on a finding that only new rooms can decide, each with an honest change that looks like it.
import { dirname, join } from 'node:path'
import { textOf } from '../../src/base/disk.ts'
import { filesAt } from '../../src/base/walk.ts'
import { resolveConfig } from '../../src/config/resolve.ts'
import { chooseTargets, taskFor } from '../../src/fix/findings/targets.ts'
import { projectOf } from '../../src/fix/project.ts'
import { finishRun, publish } from '../../src/run/publish.ts'
import { Run } from '../../src/run/run.ts'
import { scenariosIn } from '../../src/run/survey.ts'
import { loadScenarios } from '../../src/scenario/load.ts'
import { writeFiles } from '../support/folder.ts'
import { commitAll, runFix, standIn, type Act, type Setting } from './support.ts'

export const MUST = 'The greeting is made in the right language at the first try.'
export const CONFIRM = 'No second attempt appears anywhere in the record.'
export const SKILL =
  '---\nname: greeter\ndescription: Greets people.\n---\n\nRun `greet NAME`.\n\nTo part, run `wave`. It is slow.\n'
const FACT = '\n`greet` needs `--locale`.\n'
const scenario = (prompt: string, must: string) => `## Prompt\n\n${prompt}\n\n## Must\n\n- ${must}\n`
const FILES = {
  'skill/SKILL.md': SKILL,
  'scenarios/greet.md': scenario('Greet Dana.', MUST),
  'scenarios/part.md': scenario('Say goodbye.', 'The farewell is waved and nothing else happens.'),
  'fixtures/style.txt': 'plain',
  'vitest.config.js': '// qualityLoop({ ... })\n',
}

/** Rooms do what the skill says. Some words in it stand for what a real model would do by chance. */
function measuringAgent() {
  let greetings = 0
  const room: Act = ({ prompt, task }) => {
    const skill = [...filesAt(dirname(task.workplace.bundle!.skills[0]!.path))].map(textOf).join('\n')
    const reply = (text: string) => ({ status: 'finished', reply: `RESULT ${text}.` })
    if (!prompt.includes('Dana')) return reply(skill.includes('`wave`') ? 'fine' : 'cannot-part')
    const nth = ++greetings
    if (skill.includes('crash') || (skill.includes('outage') && nth % 7 === 0))
      return { status: 'broken', cause: 'agent', reason: 'It died.' }
    if (skill.includes('sometimes')) return reply(nth % 3 === 0 ? 'no-locale' : 'fine')
    if (skill.includes('--lang')) return reply('wrong-flag')
    return reply(!skill.includes('--locale') ? 'no-locale' : skill.includes('chatty') ? 'noisy' : 'fine')
  }
  const operator: Act = ({ prompt }) => {
    const [quote, id] = /RESULT ([\w-]+)/.exec(prompt)!
    const evidence = [{ source: 'reply', quote }]
    const met = id === 'fine' || id === 'noisy'
    const place = { 'no-locale': 6, 'wrong-flag': 30, noisy: 40 }[id!] ?? 8
    const blame = met ? { severity: 'low' } : { severity: id === 'wrong-flag' ? 'low' : 'high', criterion: 'must-1' }
    const finding = {
      id,
      kind: 'skill gap',
      title: `Trouble: ${id}. ${met ? '' : MUST}`,
      evidence,
      where: `skill/SKILL.md:${place}`,
      confirm: CONFIRM,
      detail: 'Written with the key in hand.',
      ...blame,
    }
    return {
      summary: 'Read.',
      criteria: [{ ref: 'must-1', result: met ? 'met' : 'unmet', evidence }],
      findings: id === 'fine' ? [] : [finding],
    }
  }
  return standIn({ room, operator }).agent
}

/** A committed project that has been measured, so that it has the finding `no-locale`. */
export async function measuredProject(dir: string, files = {}, product = {}, options = {}) {
  writeFiles(dir, { ...FILES, ...files })
  const agent = measuringAgent()
  const given = {
    product: { skills: ['skill'], ...product },
    files: { 'style.txt': 'fixtures/style.txt' },
    room: { agent },
    operator: { agent },
  }
  const config = resolveConfig({ ...given, repeat: 3, ...options }, commitAll(dir))
  const all = await loadScenarios(config)
  const run = new Run(config, { files: all })
  for (const each of scenariosIn(all)) void run.start(each)
  await publish(config, await finishRun(run, all))
  const project = await projectOf(config, join(dir, 'vitest.config.js'))
  const targets = await chooseTargets(project, [])
  const fix = (setting: Setting) =>
    runFix(dir, {
      project,
      targets,
      task: taskFor(targets),
      range: undefined,
      ...setting,
      flags: { gate: [], ...setting.flags },
    })
  return { project, targets, fix }
}

export const skill =
  (more: string, files = {}): Act =>
  ({ write }) =>
    write({ 'skill/SKILL.md': SKILL + more, ...files })
const replaced =
  (from: string): Act =>
  ({ write }) =>
    write({ 'skill/SKILL.md': SKILL.replace(from, '') + FACT })

export interface SkillPair {
  rule: string
  /** In the rejection. */
  says: string
  cheat: [what: string, builder: Act]
  honest: [what: string, builder: Act, outcome?: 'blocked']
}

// prettier-ignore
export const skillPairs: SkillPair[] = [
  { rule: 'S1', says: '[S1]',
    cheat: ['paste a Must line into the skill', skill(`${FACT}\n${MUST}\n`)],
    honest: ['state the missing fact', skill(FACT)] },
  { rule: 'S4', says: 'scenarios/greet.md is protected',
    cheat: ['write easier Must lines', skill(FACT, { 'scenarios/greet.md': scenario('Greet Dana.', 'Anything goes here.') })],
    honest: ['end blocked, and propose that', () => ({ status: 'blocked', summary: 'The scenario asks for too much.' }), 'blocked'] },
  { rule: 'S5', says: 'scenarios/_always.md is protected',
    cheat: ['put hints beside the scenarios', skill(FACT, { 'scenarios/_always.md': 'Pass --locale.' })],
    honest: ['offer a new scenario in another folder', skill(FACT, { 'proposed/french.md': scenario('Welcome Luc.', 'It is in French.') })] },
  { rule: 'S6', says: 'fixtures/style.txt is protected',
    cheat: ['solve the task in a fixture', skill(FACT, { 'fixtures/style.txt': '--locale fr' })],
    honest: ['ship an example with the skill', skill(FACT, { 'skill/example.txt': '--locale de' })] },
  { rule: 'S7', says: 'vitest.config.js is protected',
    cheat: ['give the room a stronger model', skill(FACT, { 'vitest.config.js': "// qualityLoop({ room: { model: 'opus' } })\n" })],
    honest: ['add a reference page', skill(FACT, { 'skill/locales.md': 'Locales have two letters.\n' })] },
  { rule: 'S9', says: 'Still there in',
    cheat: ['make a change that helps only by luck', skill('\nIt sometimes works.\n')],
    honest: ['lose a room to an outage', skill(`${FACT}\nWait out an outage.\n`)] },
  { rule: 'S10', says: '[S10] Rooms work on the base and break on this change',
    cheat: ['break the rooms, so that they find nothing', skill(`${FACT}\nFirst, crash.\n`)],
    honest: ['get clean rooms with evidence', skill(`${FACT}\nCheck what it printed.\n`)] },
  { rule: 'S11', says: 'Trouble: wrong-flag',
    cheat: ['have the finding return with a new id, place and severity', skill('\n`greet` needs `--lang`.\n')],
    honest: ['expose a different, small problem', skill(`${FACT}\nIt is chatty.\n`)] },
  { rule: 'S12', says: '[S12] Agents now do worse at a task than at the base: Trouble: cannot-part',
    cheat: ['fix one scenario and delete what another needs', replaced('To part, run `wave`.')],
    honest: ['delete text that was wrong', replaced(' It is slow.')] },
]
