// The Python quality-loop, from which this project takes its idea.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { globSync } from 'tinyglobby'
import { turns, type Answer, type Conversation } from '../../src/scripted/index.ts'
import { CRITERION, numbers, promptOf, scratch, SKILL } from '../workload.ts'
import { SCENARIOS, type Job, type Peer, type Place } from './peer.ts'

const ADAPTER = `from pathlib import Path
from quality_loop.adapter import Adapter
from quality_loop.session import Session

class Greeter(Adapter):
    skill_name = "greeter"
    checkout = Path(__file__).parent
    rooms = checkout / "rooms"
    scenarios = checkout / "scenarios"

    def bundle(self):
        return self.checkout / "skill"

    def rules(self):
        return "Use the skill in skills/greeter."

    def session(self, room):
        (room / "style.txt").write_text("warm")
        return Session(allow=["Read", "Glob", "Grep", "Write", "Edit"])
`

export async function original({ dir }: Place): Promise<Peer> {
  const venv = join(dir, 'py')
  const program = join(venv, 'bin/quality-loop')
  if (!existsSync(program)) {
    await execa('python3', ['-m', 'venv', venv])
    await execa(join(venv, 'bin/pip'), ['install', 'quality-loop==0.3.0'])
  }
  const { stdout } = await execa(program, ['--version'])
  return {
    name: `The Python original ${stdout.split(' ').at(-1)}`,
    script: (conversation) => (/^Phase 1\./m.test(conversation.messages.join('\n')) ? operator : room)(conversation),
    setUps: {
      defaults: () => job([program, 'run']),
      'all at once': () => job([program, 'run', `--parallel=${SCENARIOS}`]),
    },
  }
}

function job(words: string[]): Job {
  const scenario = (n: number): string[] => [
    `scenarios/${n}.md`,
    `+++\ntitle = "Colleague ${n}"\n+++\n\n## Prompt\n\n${promptOf(n)}\n\n## Must\n\n- ${CRITERION}\n`,
  ]
  const cwd = scratch({
    'quality-loop.toml': 'adapter = "greeter.py"\n',
    'greeter.py': ADAPTER,
    'skill/SKILL.md': SKILL,
    ...Object.fromEntries(numbers(SCENARIOS).map(scenario)),
  })
  return {
    cwd,
    words: [...words, '--foreground'],
    judged() {
      const [findings = ''] = globSync('rooms/*/FINDINGS.md', { cwd, absolute: true })
      const reports = globSync('rooms/*/*/REPORT.md', { cwd })
      return readFileSync(findings, 'utf8').includes('[critical]') ? 0 : reports.length
    },
  }
}

const reading = (...paths: string[]): Answer => ({ calls: paths.map((read) => ({ read })) })

/** Its rooms get the task and the skill as files. Reading two at a time keeps them to four turns. */
const room = turns(
  reading('RULES.md', 'TASK.md'),
  reading('skills/greeter/SKILL.md', 'style.txt'),
  { write: 'out.txt', text: 'Hello!' },
  'The greeting is in out.txt.',
)

/** Only the reads and writes that its brief demands, with the reads of each phase in one turn. */
function operator(conversation: Conversation): ReturnType<typeof room> {
  const told = (label: string): string => new RegExp(`^${label}: (.+)`, 'm').exec(conversation.messages.join('\n'))![1]!
  const [own, built] = [told('Your directory'), told('Room')]
  return turns(
    reading(join(own, 'OPERATOR.md'), told('Scenario')),
    { write: join(own, 'setup.md'), text: 'No screen.' },
    'Ready.',
    reading(join(built, 'transcript.jsonl'), join(built, 'QUESTIONS.md')),
    { write: join(built, 'REPORT.md'), text: '# Report\n\nThe room wrote a warm greeting.\n' },
    'Reported.',
  )(conversation)
}
