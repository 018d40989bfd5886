import { existsSync } from 'node:fs'
import { appendFile } from 'node:fs/promises'
import { join } from 'node:path'
import ignore from 'ignore'
import { findBinary } from '../../agent/locate.ts'
import { readText } from '../../base/disk.ts'
import { ifMissing } from '../../base/error.ts'
import { ancestors, packageFile, packageRoot } from '../../base/paths.ts'
import type { AGENT_NAMES } from '../../config/parts.ts'
import { renderDraft } from '../draft.ts'
import { createFile, findFiles } from '../files.ts'
import { callFor } from './config-text.ts'
import { detectProduct, OWN_SKILL } from './detect.ts'
import { namePackages } from './python.ts'
import { addToConfig, existingConfig } from './vitest-config.ts'

export type AgentName = (typeof AGENT_NAMES)[number]

export interface SetUp {
  /** One line for each file. */
  done: string[]
  /** What is left to the user. */
  todo: string[]
}

/** What the config imports, and where npm gets it. quality-loop is in no registry, so this copy of it is named. */
const PACKAGES = { vitest: 'vitest@4', 'quality-loop': JSON.stringify(packageRoot) }
const IGNORED = ['.quality-loop/', 'node_modules/']

/** Writes the config and a first scenario, unless the project has a config of ours. No file is overwritten. */
export async function setUpProject(
  root: string,
  options: { agent: AgentName; file?: string; scenario: boolean },
): Promise<SetUp> {
  const existing = await existingConfig(root, options.file)
  if (existing?.text.includes('qualityLoop('))
    return { done: [`Kept ${existing.file}, which lists qualityLoop()`], todo: [] }
  const found = await detectProduct(root)
  const { folder, hasScenarios } = await scenarioFolder(root)
  const role = options.agent === 'claude' ? undefined : { agent: options.agent }
  const call = callFor(found, { scenarios: folder === 'scenarios' ? undefined : folder, room: role, operator: role })
  const { file, outcome, lines } = await addToConfig(root, call, existing, options.file)
  const packaging = await namePackages(root)
  const done = lines
    ? []
    : [`${outcome === 'added' ? 'Added to' : 'Wrote'} ${file}:\n\n${call.join('\n').replace(/^/gm, '    ')}\n`]
  const todo = [
    ...(lines ? [`Add these lines to ${file}, which cannot be edited safely by a program:\n\n${lines}\n`] : []),
    ...(packaging.todo ? [packaging.todo] : []),
    ...found.notes,
  ]
  if (packaging.done) done.push(packaging.done)

  const first = `${folder}/01_first.md`
  if (options.scenario && !hasScenarios && (await createFile(join(root, first), firstScenario(found.name)))) {
    done.push(`Wrote ${first}`)
    todo.push(`Put a real task in ${first}.`)
  }
  const ignored = await addToIgnored(root, [...IGNORED, ...found.outputs])
  if (ignored.length > 0) done.push(`Added ${ignored.join(', ')} to .gitignore`)
  const missing = Object.entries(PACKAGES).flatMap(([name, source]) => (isInstalled(name, root) ? [] : source))
  if (missing.length > 0) {
    // Without one, npm would install into whichever folder above has one.
    if (await createFile(join(root, 'package.json'), '{ "private": true }\n')) done.push('Wrote package.json')
    todo.unshift(`Install what the config imports: npm install -D ${missing.join(' ')}`)
  }
  return { done, todo }
}

/** Claude Code, unless only Codex is installed. */
export async function installedAgent(root: string): Promise<AgentName> {
  const has = (name: string): Promise<boolean> =>
    findBinary(name, { root, env: process.env }, '').then(Boolean, () => false)
  return !(await has('claude')) && (await has('codex')) ? 'codex' : 'claude'
}

/** Copies our own skill to where the user's coding agent looks for a project's skills. */
export async function addSkill(root: string, agent: AgentName): Promise<string> {
  const file = skillFile(agent)
  const isNew = await createFile(join(root, file), await readText(packageFile(`assets/skill/${OWN_SKILL}/SKILL.md`)))
  return isNew ? `Wrote ${file}` : `Kept ${file}, which was there`
}

export function hasSkill(root: string, agent: AgentName): boolean {
  return existsSync(join(root, skillFile(agent)))
}

function skillFile(agent: AgentName): string {
  return `${agent === 'claude' ? '.claude' : '.agents'}/skills/${OWN_SKILL}/SKILL.md`
}

/** A `scenarios` folder that holds something else is the product's, and would be hidden from it. */
async function scenarioFolder(root: string): Promise<{ folder: string; hasScenarios: boolean }> {
  const files = await findFiles(root, ['scenarios/**'])
  for (const file of files.filter((path) => path.endsWith('.md'))) {
    if (/^## +\W*prompt/im.test(await readText(join(root, file)))) return { folder: 'scenarios', hasScenarios: true }
  }
  return { folder: files.length > 0 ? 'quality-scenarios' : 'scenarios', hasScenarios: false }
}

function firstScenario(product: string): string {
  const advice = `<!--
The Prompt is all that the agent is told. Replace it with a task that a user would really give, in their words.
The lists are the scoring key, which the agent never sees.
-->`
  const scenario = renderDraft({
    name: '',
    settings: {},
    prompt: `I am new to ${product}. Use it for one small, typical job, and tell me what came of it.`,
    must: [`The job is done with ${product}, and the reply gives the real result.`],
    mustNot: ['Claim a success that no step shows.'],
  })
  return `${advice}\n\n${scenario}`
}

/** Gives the lines that it had to add. */
async function addToIgnored(root: string, wanted: string[]): Promise<string[]> {
  const path = join(root, '.gitignore')
  const text = (await readText(path).catch(ifMissing)) ?? ''
  const rules = ignore().add(text)
  const lines = wanted.filter((line) => !rules.ignores(line.replace(/^\//, '')))
  if (lines.length > 0) await appendFile(path, `${/[^\n]$/.test(text) ? '\n' : ''}${lines.join('\n')}\n`)
  return lines
}

function isInstalled(name: string, root: string): boolean {
  return ancestors(root).some((folder) => existsSync(join(folder, 'node_modules', name)))
}
