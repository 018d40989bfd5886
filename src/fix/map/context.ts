import { appendFile, mkdir } from 'node:fs/promises'
import { join } from 'node:path'
import type { Mask } from '../../base/mask.ts'
import { count } from '../../base/text.ts'
import { isTestFile } from '../cheats/kinds.ts'
import { ELIDED } from './outline.ts'
import { FORMS, POLICIES, estimateTokens, type ContextPolicy, type Form, type Policy } from './policy.ts'
import { mapProject, type MappedFile } from './project.ts'
import { Symbols } from './symbols.ts'

export interface ContextRequest {
  root: string
  /** The files that the agent may see, from `root`. By default, all that git would not ignore. */
  files?: string[]
  /** The files that are changing. */
  focus: string[]
  /** The step's text. Files and symbols that it names join the focus. */
  mention: string
  policy: ContextPolicy
  budgetTokens: number
  /** Holds the parsed files and, under the `log` policy, `sent.jsonl`. No agent may write here. */
  cacheDir: string
  mask?: Mask
}

export interface Context {
  /** The same for every step while no name or signature changes. Send it first, for the provider to cache. */
  stable: string
  changing: string
  /** An estimate, within the budget. */
  tokens: number
  /** How many files are not even named. */
  leftOut: number
}

const MOST_NAMES = 12
const MOST_USERS = 6
const MOST_NEIGHBOURS = 20
/** Kept back for the line that counts the files left out. */
const FOOTER_TOKENS = 15

/** Describes a project to an agent within a budget: the step's files, their neighbours in outline, the rest by name. */
export async function buildContext(request: ContextRequest): Promise<Context> {
  const { budgetTokens, cacheDir, mask = (text) => text } = request
  const policy = POLICIES[request.policy]
  const files = await mapProject(request.root, cacheDir, request.files)
  const stable = stablePart(files, policy, budgetTokens * policy.stableShare)
  const changing = changingPart(files, request, policy, budgetTokens - estimateTokens(stable.text))
  const context: Context = {
    stable: mask(stable.text),
    changing: mask(changing.text),
    tokens: estimateTokens(stable.text + changing.text),
    leftOut: files.filter((file) => !stable.has(file) && !changing.has(file)).length,
  }
  if (request.policy === 'log') {
    const entry = { version: 1, at: new Date().toISOString(), files: changing.forms(), ...context }
    await mkdir(cacheDir, { recursive: true })
    await appendFile(join(cacheDir, 'sent.jsonl'), `${JSON.stringify(entry)}\n`)
  }
  return context
}

function stablePart(files: MappedFile[], { all }: Policy, budget: number): Part {
  const part = new Part(budget - FOOTER_TOKENS)
  const ranked = files.toSorted((a, b) => distance(a) - distance(b))
  // Paths come before names: an agent can open a file that it knows of, but not one that was left out.
  let spare = budget - FOOTER_TOKENS - ranked.reduce((sum, { path }) => sum + estimateTokens(`${path}\n`), 20)
  for (const file of ranked) {
    const defines = file.outline?.defines ?? []
    const names = defines.length > MOST_NAMES ? [...defines.slice(0, MOST_NAMES), ELIDED] : defines
    const detail = names.length > 0 ? `: ${names.join(', ')}` : ''
    spare -= estimateTokens(detail)
    part.add('Files, and the names that each defines', `${file.path}${spare >= 0 ? detail : ''}`, file)
  }
  const missing = files.filter((file) => !part.has(file)).length
  if (missing > 0 && part.text) part.text += `(and ${count(missing, 'more file')})\n`
  if (all) for (const file of ranked) if (file.outline) part.addCode(file, all)
  return part
}

function changingPart(files: MappedFile[], request: ContextRequest, policy: Policy, budget: number): Part {
  const part = new Part(budget)
  const symbols = new Symbols(files)
  const changed = new Set(request.focus)
  const focus = [...new Set([...files.filter(({ path }) => changed.has(path)), ...symbols.namedIn(request.mention)])]
  for (const file of focus) part.addCode(file, policy.focus)
  for (const name of new Set(focus.flatMap((file) => file.outline?.defines ?? []))) {
    const users = symbols.usersOf(name).map(({ path }) => path)
    const more = users.length > MOST_USERS ? ` and ${users.length - MOST_USERS} more` : ''
    if (users.length > 0) part.add('Who uses what', `${name}: ${users.slice(0, MOST_USERS).join(', ')}${more}`)
  }
  const { neighbours } = policy
  if (neighbours)
    for (const file of symbols.neighboursOf(focus).slice(0, MOST_NEIGHBOURS)) part.addCode(file, neighbours)
  return part
}

/** Source before tests before the rest, and shallow before deep. */
function distance({ path, outline }: MappedFile): number {
  return (outline ? (isTestFile(path) ? 100 : 0) : 200) + path.split('/').length
}

/** Text under headings that never grows past its budget. */
class Part {
  text = ''
  #left: number
  #heading = ''
  readonly #sent = new Map<MappedFile, Form | 'name'>()

  constructor(budget: number) {
    this.#left = budget
  }

  add(heading: string, line: string, file?: MappedFile, form?: Form): boolean {
    const piece = `${heading === this.#heading ? '' : `${this.text && '\n'}## ${heading}\n`}${line}\n`
    const tokens = estimateTokens(piece)
    if (tokens > this.#left) return false
    this.#left -= tokens
    this.#heading = heading
    this.text += piece
    if (file) this.#sent.set(file, form ?? 'name')
    return true
  }

  addCode(file: MappedFile, most: Form): void {
    // Prose, such as a skill, has no outline, and is of no use in part.
    for (const form of file.outline ? FORMS.slice(FORMS.indexOf(most)) : (['whole'] as const)) {
      const code = form === 'whole' ? file.read() : file.outline?.[form]
      if (!code) continue
      const longest = (code.match(/`{3,}/g) ?? []).reduce((length, run) => Math.max(length, run.length), 2)
      const fence = '`'.repeat(longest + 1)
      const heading =
        form === 'whole' ? 'Whole files' : `Outlines (${ELIDED} is code left out: open a file before you edit it)`
      if (this.add(heading, `${file.path}\n${fence}\n${code.trimEnd()}\n${fence}`, file, form)) return
    }
  }

  has(file: MappedFile): boolean {
    return this.#sent.has(file)
  }

  forms(): Record<string, string> {
    return Object.fromEntries([...this.#sent].map(([{ path }, form]) => [path, form]))
  }
}
