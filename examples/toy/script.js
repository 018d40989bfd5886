// Stands in for the model. It does what the skill says, so mending the skill changes what happens.
import { byPrompt, roles, signalsAsFindings } from 'quality-loop/scripted'
import { fixRoles } from './fix-script.js'

const fromSkill = (conversation, pattern) => pattern.exec(conversation.text)?.[1] ?? ''

function greet(conversation) {
  const { turn, last } = conversation
  const run = (options) => ({ shell: `greet Dana ${options} > greeting.txt && cat greeting.txt` })
  if (turn === 0) return { skill: 'greeter' }
  if (turn === 1) return run(fromSkill(conversation, /`greet NAME (.*?)`/))
  if (last.includes('unknown option')) return { shell: 'greet --help' }
  if (last.includes('usage:')) return run(`${/--\w+/.exec(last)} formal`)
  return 'I wrote the greeting to greeting.txt.'
}

function saveContact(conversation) {
  const { turn, last } = conversation
  const save = (language) => ({ mcp: 'greeter', tool: 'save_contact', input: { name: 'Émile', language } })
  if (turn === 0) return { skill: 'greeter' }
  if (turn === 1) return save(fromSkill(conversation, /`language`.*?`(\w+)`/))
  if (last.includes('two-letter') && turn === 2) return save('fr')
  return 'Émile is in your contacts.'
}

const measure = roles({
  room: byPrompt({ Dana: greet, Émile: saveContact }),
  operator: signalsAsFindings({ proof: /Good morning, Dana!|Saved Émile \(fr\)/ }),
})

export const script = (conversation) => {
  const [role] = Object.keys(conversation.outputSchema?.properties ?? {})
  return (fixRoles[role] ?? measure)(conversation)
}
