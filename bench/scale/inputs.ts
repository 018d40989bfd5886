// Large inputs, and the scripts that go with them.
import { roles, type Script } from '../../src/scripted/index.ts'
import { numbers, roomScript } from '../workload.ts'

/** A finding of its own in every scenario, which is the most for the history and the reports to hold. */
const faultFinder: Script = ({ text }) => {
  const n = /colleague number (\d+)/.exec(text)?.[1]
  const evidence = [{ source: 'reply', quote: 'The greeting is in out.txt.' }]
  const finding = {
    id: `cold-greeting-${n}`,
    severity: 'medium',
    kind: 'skill gap',
    where: 'skill/SKILL.md:6',
    title: `Colleague ${n} is greeted coldly`,
    confirm: 'The greeting is warm.',
    evidence,
  }
  const criteria = [{ ref: 'must-1', result: 'met', evidence }]
  return { report: { summary: 'It greeted.', criteria, findings: [finding] } }
}

/** A room whose prompt asks for a number of turns takes that many. Any other takes four. */
const room: Script = (conversation) => {
  const asked = /Take (\d+) turns/.exec(conversation.messages.join())?.[1]
  if (!asked) return roomScript()(conversation)
  const { turn } = conversation
  return turn + 1 < Number(asked) ? { write: `notes/${turn}.txt`, text: prose(turn, 2) } : 'The greeting is in out.txt.'
}

export const script = roles({ room, operator: faultFinder })

/** That many lines, which no other `seed` gives. */
export function prose(seed: number, lines: number): string {
  return numbers(lines)
    .map((line) => `Note ${seed} says in line ${line} that colleague ${seed * line} likes a greeting of their own.\n`)
    .join('')
}

/** That many files of about 1.5 KB, fifty to a folder. */
export function manyFiles(folder: string, amount: number, extension: string): Record<string, string> {
  return Object.fromEntries(
    numbers(amount).map((n) => [`${folder}/${Math.floor(n / 50)}/${n}.${extension}`, prose(n, 20)]),
  )
}

/** A config whose agent reports 100 KB a step. The real agents cut long results short, so they cannot fill a record. */
export function talkativeConfig(megabytes: number): string {
  return `import { qualityLoop } from 'quality-loop'
const lines = (id) => Array.from({ length: 2000 }, (_, n) => \`src/part-\${id}.ts:\${n}: a greeting was logged at this line\`)
const agent = {
  name: 'talkative',
  locate: async () => ({ version: '1' }),
  start: async ({ onEvent }) => ({
    async send() {
      for (let step = 0; step < ${megabytes * 10}; step++) {
        const id = String(step)
        onEvent({ type: 'call', id, kind: 'read', tool: 'Read', target: \`log-\${id}.txt\`, input: {} })
        onEvent({ type: 'result', id, outcome: 'ok', output: lines(id).join('\\n').slice(0, 100_000) })
        await new Promise(setImmediate)
      }
      return { status: 'finished', reply: 'The greeting is in out.txt.' }
    },
    close: async () => {},
  }),
}
const options = { product: { skills: ['skill'] }, room: { agent }, operator: { agent: 'builtin' } }
export default { test: { projects: [qualityLoop(options)] } }`
}
