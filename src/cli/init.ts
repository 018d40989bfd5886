import { basename, dirname, resolve } from 'node:path'
import { agentName } from '../agent/registry.ts'
import { dollars } from '../base/text.ts'
import type { Config } from '../config/resolve.ts'
import { describeSaved } from '../onboard/draft.ts'
import { addSkill, hasSkill, installedAgent, setUpProject, type AgentName } from '../onboard/init/set-up.ts'
import { plain } from '../report/plain.ts'
import { printJson } from './json.ts'

interface InitFlags {
  config?: string
  agent?: AgentName
  skill?: boolean
  suggest?: boolean
  budget: number
  yes?: boolean
  json?: boolean
}

export async function init(flags: InitFlags, loadConfig: () => Promise<Config>): Promise<void> {
  const root = flags.config ? dirname(resolve(flags.config)) : process.cwd()
  const agent = flags.agent ?? (await installedAgent(root))
  const say = (text: string): void => (flags.json ? console.error : console.log)(plain(text))
  const asks = Boolean(process.stdin.isTTY && process.stdout.isTTY) && !process.env.CI && !flags.yes && !flags.json
  const file = flags.config && basename(flags.config)
  const { done, todo } = await setUpProject(root, { agent, file, scenario: !flags.suggest })
  const did = (line: string): void => void (done.push(line), say(line))
  done.forEach((line) => say(line))

  const offer = 'teaches your coding agent to run quality-loop and turn its findings into issues'
  const offers = flags.skill === undefined && !hasSkill(root, agent)
  if (flags.skill || (offers && asks && (await confirm(`Add a skill that ${offer}?`)))) did(await addSkill(root, agent))
  else if (offers && !asks) todo.push(`For a skill that ${offer}: npx quality-loop init --skill`)

  if (flags.suggest) {
    // What is left to do comes first, since the config may not load without it.
    todo.splice(0).forEach((line) => say(line))
    const config = await loadConfig()
    const drafter = agentName((config.operator || config.room).agent)
    say(`Drafting scenarios spends money: ${drafter} reads your product, and is stopped at ${dollars(flags.budget)}.`)
    if (!asks || (await confirm('Go ahead?'))) {
      const { suggestScenarios } = await import('../onboard/init/suggest.ts')
      const { saved, costUsd, scripted } = await suggestScenarios(config, flags.budget)
      saved.map(describeSaved).forEach(did)
      did(scripted ? 'The drafts are from the scripted model' : `Spent ${dollars(costUsd)}`)
      todo.push('Read the drafts: a model wrote them, and they decide what is measured.')
    }
  }
  todo.push('See that a run would work, for free: npx quality-loop check')
  if (flags.json) printJson({ done, todo })
  else say(`\nNext:\n${todo.map((line) => `- ${line}`).join('\n')}`)
}

async function confirm(message: string): Promise<boolean> {
  return (await (await import('@clack/prompts')).confirm({ message })) === true
}
