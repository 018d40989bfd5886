// Stands in for the model. The room copies the skill's example; the operator goes by what the terminal shows.
import { roles, turns, type Action, type Script } from 'quality-loop/scripted'

const stage = (tool: string, input = {}): Action => ({ mcp: 'stage', tool, input: { name: 'menu', ...input } })

const setUp = turns(stage('open_screen'), ({ last }) => ({ report: { ready: last.includes('> Water'), reason: last } }))

const room = turns(
  { skill: 'menu-keys' },
  ({ text }) => ({
    shell: `echo '${/up( = | )k/.exec(text)?.[0].replace('up', 'down').replace('k', 'j')}' >> ~/.menurc`,
  }),
  'j now moves down.',
)

const verdict: Script = ({ last }) => {
  const evidence = [{ source: /screen:\d+/.exec(last)?.[0], quote: /> .*/.exec(last)?.[0] }]
  const moved = last.includes('> Pay the rent')
  const finding = {
    id: 'example-has-equals-sign',
    severity: 'high',
    kind: 'skill gap',
    title: "The skill's example has an equals sign, and menu ignores such a line",
    criterion: 'must-1',
    evidence,
    where: 'skill/SKILL.md:8',
    confirm: 'j selects the next task.',
  }
  const summary = `The room added a line to ~/.menurc. In a fresh menu, j ${moved ? 'moves down' : 'does nothing'}.`
  const criteria = [{ ref: 'must-1', result: moved ? 'met' : 'unmet', evidence }]
  return { report: { summary, criteria, findings: moved ? [] : [finding] } }
}

const operator = turns(stage('close_screen'), stage('open_screen'), stage('send_keys', { keys: ['j'] }), verdict)

export const script = roles({ setUp, room, operator })
