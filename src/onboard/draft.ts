import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import { stringify } from 'smol-toml'
import type { z } from 'zod'
import { portablePath } from '../base/paths.ts'
import type { Config } from '../config/resolve.ts'
import { loadScenario } from '../scenario/load.ts'
import { Markdown } from '../scenario/markdown.ts'
import type { settingsSchema } from '../scenario/schema.ts'
import { createFile } from './files.ts'

/** A scenario that is not a file yet. */
export interface Draft {
  name: string
  settings: z.input<typeof settingsSchema>
  prompt: string
  must: string[]
  mustNot: string[]
}

export interface Saved {
  file: string
  /** `set-aside`: it would not load, so its name starts with "_". `exists`: the file was there, and is untouched. */
  outcome: 'written' | 'set-aside' | 'exists'
  /** Why it was set aside. */
  problem?: string
}

const LONGEST_NAME = 60

export function fileNameFor(words: string): string {
  const parts = words.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? ['scenario']
  return [...parts.join('-')].slice(0, LONGEST_NAME).join('')
}

/** Writes a scenario, and never over another file. What is left under a scenario's name has been seen to load. */
export async function saveDraft(draft: Draft, config: Config): Promise<Saved> {
  const text = renderDraft(draft)
  const path = join(config.scenarios, `${draft.name}.md`)
  const file = portablePath(path, config.root)
  if (!(await createFile(path, text))) return { file, outcome: 'exists' }
  const loaded = await loadScenario(path, config)
  if ('scenario' in loaded) return { file, outcome: 'written' }
  await rm(path)
  const aside = join(config.scenarios, `_${draft.name}.md`)
  const asideFile = portablePath(aside, config.root)
  if (!(await createFile(aside, text))) return { file: asideFile, outcome: 'exists' }
  return { file: asideFile, outcome: 'set-aside', problem: loaded.error.message.replace(file, asideFile) }
}

export function describeSaved({ file, outcome, problem }: Saved): string {
  if (outcome === 'set-aside') return `Set aside ${file}. Mend it, then take the "_" off its name:\n  ${problem}`
  return outcome === 'written' ? `Wrote ${file}` : `Kept ${file}, which was there`
}

export function renderDraft({ settings, prompt, must, mustNot }: Draft): string {
  const given = Object.entries(settings).filter(([, value]) => !isEmpty(value))
  const list = (title: string, items: string[]): string[] =>
    items.length > 0 ? [`## ${title}`, items.map((item) => `- ${item.trim().replace(/\s+/g, ' ')}`).join('\n')] : []
  const front = given.length > 0 ? [`+++\n${stringify(Object.fromEntries(given)).trim()}\n+++`] : []
  const body = ['## Prompt', withLowerHeadings(prompt), ...list('Must', must), ...list('Must not', mustNot)]
  return `${[...front, ...body].join('\n\n')}\n`
}

/** A `##` heading would end the Prompt's section, so each becomes `###`. */
export function withLowerHeadings(prompt: string): string {
  const text = prompt.replace(/\r\n?/g, '\n').trim()
  const headings = new Markdown({ file: '', line: 1, text }).blocks.filter(({ type }) => type === 'heading')
  const starts = new Set(headings.map(({ position }) => position?.start.offset))
  return text.replace(/##(?=\s)/g, (mark, offset: number) => (starts.has(offset) ? '###' : mark))
}

function isEmpty(value: unknown): boolean {
  return value === undefined || (typeof value === 'object' && Object.values(value ?? {}).every(isEmpty))
}
