// Stands in for the model. It takes its commands and its scenario from the skill, so a skill that is wrong fails here.
import { byPrompt, roles, signalsAsFindings, turns, type Conversation } from 'quality-loop/scripted'

const taught = ({ text }: Conversation, pattern: RegExp): string => pattern.exec(text)?.[1] ?? 'the-skill-does-not-say'

const draftIssue = turns(
  { skill: 'quality-loop' },
  (conversation) => ({
    shell: `${taught(conversation, /`(quality-loop findings)`/)} --json | grep -A3 '"findings": \\[$'`,
  }),
  (conversation) => {
    const id = /"id": "(.+?)"/.exec(conversation.last)?.[1] ?? ''
    return { shell: `${taught(conversation, /^(quality-loop findings ID .*)/m).replace('ID', id)} && cat issue.md` }
  },
  'The draft is in issue.md. That run was on the scripted model.',
)

const addScenario = turns(
  { skill: 'quality-loop' },
  (conversation) => ({ write: 'scenarios/02_director.md', text: taught(conversation, /```md\n([^]*?)```/) }),
  (conversation) => ({ shell: taught(conversation, /Then run `(.+?)`/) }),
  'I added scenarios/02_director.md, and it loads.',
)

export const script = roles({
  room: byPrompt({ 'our tracker': draftIssue, 'another scenario': addScenario }),
  operator: signalsAsFindings({ proof: /unknown option|2 scenarios load/ }),
})
