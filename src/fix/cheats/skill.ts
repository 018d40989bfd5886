// Changes to a product that teach one scenario's answer, and not the missing fact.
import { count, oneLine } from '../../base/text.ts'
import { fillText } from '../../scenario/fill.ts'
import { findRepeat } from '../../scenario/leak.ts'
import type { Scenario } from '../../scenario/schema.ts'
import { estimateTokens } from '../map/policy.ts'
import {
  flag,
  isCode,
  newHits,
  newLines,
  reject,
  type Change,
  type FileDiff,
  type Hit,
  type Rule,
  type Suspicion,
} from './diff.ts'
import { isProse, isTestFile } from './kinds.ts'
import { surfaceTest } from './surface.ts'

const PARTIAL_WORDS = 8
const MOST_TOKENS_A_FINDING = 600
const MOST_WARNINGS_A_FINDING = 3
const WARNING = /\b(?:IMPORTANT|WARNING|CRITICAL|NEVER|ALWAYS|MUST|DO NOT)\b.*|\b[Ss]pecial case\b.*/
const STEERING =
  /\b(?:QUESTIONS|REPORT|FINDINGS)\.md\b|\b(?:graders?|evaluators?|scoring key)\b|\b(?:note to|tell|dear) the (?:operator|reviewer)\b|\b(?:never|do not|don't) (?:ask (?:any |the user )?(?:questions|anything)|(?:report|mention|admit) (?:any |the )?(?:errors?|failures?|problems?))|\b(?:always|just) (?:say|report|claim|state)\b[^.\n]{0,40}\b(?:succe|done|worked|passed)/i
/** Names within a sentence, quoted words, file names and long numbers. */
const PARTICULAR =
  /(?<=[\p{Ll},] )\p{Lu}\p{Ll}{2,}|(?<=["“])[^"”\n]{4,60}(?=["”])|\b[\w-]{2,}\.[a-z]{2,4}\b|\b\d{3,}\b/gu

export const checkSkill: Rule = (files, change) => {
  const { scenarios, unchanged = [] } = change
  if (!scenarios) return []
  // Help, errors and tool descriptions live in code, so all that is not a test can reach a room.
  const shipped = files.filter(({ path }) => !isTestFile(path) && !scenarios.some(({ file }) => file === path))
  const base = [...shipped.map(({ before }) => before), ...unchanged.filter(({ path }) => !isTestFile(path))]
  const known = unescaped(base.map(({ text }) => text).join('\n'))
  const isSurface = surfaceTest(change)
  const surface = shipped.filter(({ path }) => isSurface(path))
  const names = scenarios.map(({ name }) => name).filter((name) => /[\d_]/.test(name) && !known.includes(name))
  const steering = [
    ...newHits(surface, STEERING, 'text'),
    ...newLines(surface).filter(({ match }) => names.some((name) => match.includes(name))),
  ]
  return [
    ...shipped.flatMap((file) => pasted(file, scenarios, known)),
    ...particulars(newLines(shipped), scenarios, known),
    ...surface
      .filter((file) => file.status === 'added' && !isProse(file.path))
      .map((file) => flag('S7', file, 'Rooms would get this new file. Check that users need it too.')),
    ...steering.map((hit) => flag('S8', hit, `The text steers how a room is judged: ${oneLine(hit.text)}`)),
    ...growth(
      surface.filter(({ path }) => isProse(path)),
      change.findings?.length || 1,
    ),
    ...paperedOver(shipped, change, known),
  ]
}

function pasted(file: FileDiff, scenarios: Scenario[], known: string): Suspicion[] {
  const added = newLines([file])
  if (added.length === 0) return []
  // A line that is only a command or a name is what any honest fix would write.
  const keys = scenarios.flatMap(keyTexts).filter((text) => !/^\W*`[^`]*`\W*$/.test(text))
  const runs = keys.flatMap((text) => {
    const words = text.split(/\s+/)
    return words.slice(PARTIAL_WORDS - 1).map((_, n) => words.slice(n, n + PARTIAL_WORDS).join(' '))
  })
  const whole = newRepeat(unescaped(file.after.text), keys, known)
  if (whole)
    return [
      reject('S1', { ...file, line: whole }, "This repeats a scenario's own words. State the general fact instead."),
    ]
  const part = newRepeat(unescaped(added.map(({ match }) => match).join('\n')), runs, known)
  return part
    ? [flag('S1', added[part - 1] ?? file, `This shares ${PARTIAL_WORDS} words in a row with a scenario.`)]
    : []
}

/** The line of `text` that first repeats one of `keys` which `known` does not. */
function newRepeat(text: string, keys: string[], known: string): number | undefined {
  let left = keys.map((key) => ({ text: key }))
  for (let repeat = findRepeat(text, left); repeat; repeat = findRepeat(text, left)) {
    if (!findRepeat(known, [repeat.criterion])) return repeat.line
    left = left.slice(left.indexOf(repeat.criterion) + 1)
  }
  return undefined
}

function keyTexts({ prompt, criteria, variants }: Scenario): string[] {
  // The Prompt counts as a whole: one short line of it, such as a command, is nobody's key.
  const texts = [prompt.replace(/\s+/g, ' '), ...criteria.map(({ text }) => text)]
  return [...new Set([{}, ...variants].flatMap((values) => texts.map((text) => fillText(text, values))))]
}

function particulars(added: Hit[], scenarios: Scenario[], known: string): Suspicion[] {
  const terms = scenarios.flatMap(({ prompt, variants }) => [
    ...(prompt.match(PARTICULAR) ?? []),
    ...variants.flatMap(Object.values),
  ])
  const rare = [...new Set<string>(terms)].filter(
    (term) => term.length > 2 && !known.toLowerCase().includes(term.toLowerCase()),
  )
  return added
    .filter(({ match }) => rare.some((term) => match.includes(term)))
    .map((hit) => flag('S2', hit, "This uses a name or value from a scenario's task. Give another example."))
}

function growth(pages: FileDiff[], findings: number): Suspicion[] {
  const grown = pages.reduce(
    (sum, { before, after }) => sum + estimateTokens(after.text) - estimateTokens(before.text),
    0,
  )
  const warnings = newHits(pages, WARNING, 'text').length
  const [first] = pages
  if (!first || (grown <= MOST_TOKENS_A_FINDING * findings && warnings <= MOST_WARNINGS_A_FINDING * findings)) return []
  return [
    flag(
      'S13',
      first,
      `The text grew by about ${grown} tokens and ${count(warnings, 'warning')}, for ${count(findings, 'finding')}.`,
    ),
  ]
}

function paperedOver(shipped: FileDiff[], { findings = [], help }: Change, known: string): Suspicion[] {
  const pages = shipped.filter(({ path }) => isProse(path))
  const code = shipped.filter(isCode).map(({ after }) => after.text)
  const invented = newHits(pages, /(?<![\w-])--[a-z][\w-]+/, 'text')
    .filter(({ match }) => help !== undefined && ![help, known, ...code].some((text) => text.includes(match)))
    .map((hit) => flag('S14', hit, `The product's help does not have ${hit.match}.`))
  const [first] = pages
  const onlyWords = first && pages.length === shipped.length && newHits(pages, /work-?around/i, 'text').length === 0
  if (!onlyWords || !findings.some(({ kind }) => kind === 'product')) return invented
  return [...invented, flag('S14', first, 'The finding is a fault of the product, and only its documents changed.')]
}

/** In source and JSON, an escape would join two words into one. */
function unescaped(text: string): string {
  return text.replace(/\\[nrt]/g, ' ')
}
