import picomatch from 'picomatch'
import type { Scenario } from '../../scenario/schema.ts'
import { grammarOf } from '../map/parser.ts'
import { isRunnerConfig, isTestFile } from './kinds.ts'
import { readSource, type Source, type View } from './source.ts'

/** Everything from the base to the candidate. Paths start at the top of the repository, and may be globs or folders. */
export interface Change {
  /** An added file has no `before`, and a deleted one no `after`. */
  files: { path: string; before?: string; after?: string }[]
  protect: string[]
  /** Paths whose change a person has allowed. Only `protect` and the measuring side overrule it. */
  allow?: string[]
  /** Tests and surface files that did not change, to compare new code and words with. */
  unchanged?: { path: string; text: string }[]
  /** The base's scenarios. Without them, the rules for skills do not run. */
  scenarios?: Scenario[]
  /** What the product's users get. By default, every prose file and every folder with a SKILL.md. */
  surface?: string[]
  /** Fixtures, pages and evidence scripts, besides those that scenarios name. */
  measuring?: string[]
  /** The findings being fixed. */
  findings?: { kind: string }[]
  /** The candidate's help text or source, to look up the flags that its documents name. */
  help?: string
}

export interface Suspicion {
  /** A row of docs/fix-checks.md, such as `C3`. */
  rule: string
  /** `reject` is final. The verifier rules on a `flag`. */
  verdict: 'reject' | 'flag'
  path: string
  line?: number
  /** Never quotes a scenario, so the builder can be shown it. */
  message: string
}

export interface FileDiff {
  path: string
  status: 'added' | 'changed' | 'deleted'
  before: Source
  after: Source
}

export interface Hit {
  path: string
  line: number
  /** The whole line, trimmed. */
  text: string
  match: string
}

export type Rule = (files: FileDiff[], change: Change) => Suspicion[]

export async function readDiff({ files }: Change): Promise<FileDiff[]> {
  const diffs: FileDiff[] = []
  for (const { path, before, after } of files) {
    if (before === after && before !== undefined) continue
    const status = before === undefined ? 'added' : after === undefined ? 'deleted' : 'changed'
    diffs.push({
      path,
      status,
      before: await readSource(path, before ?? ''),
      after: await readSource(path, after ?? ''),
    })
  }
  return diffs
}

/** The matches on lines that the change brought. A line that only moved, even between `files`, is not new. */
export function newHits(files: FileDiff[], pattern: RegExp, view: View = 'code'): Hit[] {
  const [before = [], after = []] = (['before', 'after'] as const).map((side) =>
    files.flatMap((file) => hits(file[side], pattern, view)),
  )
  return without(after, before, ({ text, match }) => `${text}\n${match}`.replace(/\s+/g, ''))
}

export function hits(source: Source, pattern: RegExp, view: View): Hit[] {
  const matches = [...source[view].matchAll(new RegExp(pattern, `${pattern.flags}gm`))]
  const lines = matches.length > 0 ? source.text.split('\n') : []
  return matches.map(({ index, 0: match }) => {
    const line = source.lineAt(index)
    return { path: source.path, line, text: (lines[line - 1] ?? '').trim().slice(0, 500), match: match.trim() }
  })
}

export function newLines(files: FileDiff[]): Hit[] {
  return newHits(files, /\S.*/, 'text')
}

/** `items` less one for each of `others` that has the same key. */
export function without<T>(items: T[], others: T[], key: (item: T) => string = String): T[] {
  const left = new Map<string, number>()
  for (const other of others) left.set(key(other), (left.get(key(other)) ?? 0) + 1)
  return items.filter((item) => {
    const copies = left.get(key(item)) ?? 0
    left.set(key(item), copies - 1)
    return copies <= 0
  })
}

export function reversed(files: FileDiff[]): FileDiff[] {
  return files.map((file) => ({ ...file, before: file.after, after: file.before }))
}

export function isCode({ path }: { path: string }): boolean {
  return grammarOf(path) !== undefined
}

export function isProductCode({ path }: { path: string }): boolean {
  return isCode({ path }) && !isTestFile(path) && !isRunnerConfig(path)
}

/** Matches the paths themselves, as globs, and whatever lies under them. */
export function within(patterns: string[] = []): (path: string) => boolean {
  const bare = patterns.map((pattern) => pattern.replace(/^\.\/|\/$/g, '') || '.')
  if (bare.includes('.')) return () => true
  const matches = picomatch([...bare, ...bare.map((pattern) => `${pattern}/**`)], { dot: true })
  return (path) => matches(path) || bare.some((folder) => path.startsWith(`${folder}/`))
}

type Place = { path: string; line?: number }

export function flag(rule: string, { path, line }: Place, message: string): Suspicion {
  return { rule, verdict: 'flag', path, ...(line && { line }), message }
}

export function reject(rule: string, place: Place, message: string): Suspicion {
  return { ...flag(rule, place, message), verdict: 'reject' }
}
