import type { Nodes, RootContent } from 'mdast'
import { suggestion } from '../base/suggest.ts'
import { oneLine } from '../base/text.ts'
import { isComment, Markdown } from './markdown.ts'
import { placeOf, ScenarioError, type Passage } from './problem.ts'

const NAMES = ['Prompt', 'Screen', 'Must', 'Must not', 'Replies', 'Live check'] as const
type SectionName = (typeof NAMES)[number]

export interface Section {
  /** The line of its heading. */
  line: number
  /** Its source, without the blank lines around it. */
  body: Passage
  /** Its list items. Throws if it holds anything else, which would otherwise be lost. */
  items(): Passage[]
}

/** Cuts a scenario's Markdown at its `##` headings. Whatever might shorten the Prompt, or put criteria in it, is refused. */
export function readSections(body: Passage): Map<SectionName, Section> {
  const markdown = new Markdown(body)
  const { blocks } = markdown
  const starts: { name: SectionName; index: number }[] = []
  for (const [index, block] of blocks.entries()) {
    const name = sectionStartedBy(block, markdown)
    if (name) starts.push({ name, index })
    else if (starts.length > 0) refuseHiddenHeading(block, markdown)
    else refusePreamble(block, markdown)
  }
  const sections = new Map<SectionName, Section>()
  for (const [nth, { name, index }] of starts.entries()) {
    const heading = markdown.passage(blocks[index]!)
    const earlier = sections.get(name)
    if (earlier) {
      throw new ScenarioError(heading, `a second "## ${name}" section. Join it to the one on line ${earlier.line}.`)
    }
    const end = starts[nth + 1]?.index ?? blocks.length
    sections.set(name, {
      line: heading.line,
      body: markdown.between(blocks[index]!, blocks[end]),
      items: () => itemsOf(name, blocks.slice(index + 1, end), markdown),
    })
  }
  return sections
}

/** The section that a heading's first line names, whatever its case, emphasis or end punctuation. */
export function sectionNamed(heading: string): SectionName | undefined {
  const words = heading.toLowerCase().match(/[\p{L}\p{N}]+/gu)
  return NAMES.find((name) => name.toLowerCase() === words?.join(' '))
}

export function saysNone(text: string): boolean {
  return /^[*_(]*(?:none|n\/a)[*_)]*(?:\.\s|\.?[*_]*$)/i.test(text)
}

function sectionStartedBy(block: RootContent, markdown: Markdown): SectionName | undefined {
  if (block.type !== 'heading' || block.depth !== 2) return undefined
  const heading = markdown.passage(block)
  const name = sectionNamed(heading.text)
  // Markdown also makes a heading of any text above a `---` rule, where people mean only the rule.
  if (name || !heading.text.startsWith('##')) return name
  const typed = oneLine(heading.text.replace(/^#+/, ''), 60)
  throw new ScenarioError(
    heading,
    `unknown section "${typed}". ${suggestion(typed, NAMES)} For a heading inside a section, use ###.`,
  )
}

function refusePreamble(block: RootContent, markdown: Markdown): void {
  const passage = markdown.passage(block)
  if (!isComment(block) && /^\+\+\+\s*$/m.test(passage.text)) {
    throw new ScenarioError(passage, 'the front matter must come first. Move it to the top of the file.')
  }
  refuseHiddenHeading(block, markdown)
}

/** A line meant as a section's heading, which Markdown reads as part of the section before. */
function refuseHiddenHeading(block: Nodes, markdown: Markdown): void {
  if (block.type === 'blockquote' || isComment(block)) return
  if (block.type === 'list' || block.type === 'listItem') {
    return block.children.forEach((child) => refuseHiddenHeading(child, markdown))
  }
  const passage = markdown.passage(block)
  if (block.type === 'code') return refuseOpenFence(passage)
  const meansSection = (line: string): boolean => {
    const name = sectionNamed(line)
    if (block.type === 'heading' || line.trimStart().startsWith('#')) return name !== undefined
    return (name === 'Must' || name === 'Must not') && /^\s*[*_]|:\s*$/.test(line)
  }
  const typed = passage.text.split('\n').find(meansSection)
  if (typed === undefined) return
  throw new ScenarioError(
    placeOf(passage, meansSection),
    `"${typed.trim()}" does not start a section here. Write "## ${sectionNamed(typed)}" at the start of a line, ` +
      'after a blank one. If it is only text, put it in a code fence.',
  )
}

function refuseOpenFence(code: Passage): void {
  const fence = /^(?:`{3,}|~{3,})/.exec(code.text)?.[0]
  const last = code.text.split('\n').slice(1).at(-1)?.trim()
  if (!fence || (last?.startsWith(fence) && /^[`~]+$/.test(last))) return
  throw new ScenarioError(code, `this code fence is never closed, so it swallows what follows. End it with ${fence}.`)
}

function itemsOf(name: SectionName, blocks: RootContent[], markdown: Markdown): Passage[] {
  return blocks.flatMap((block, index) => {
    if (block.type === 'list') return block.children.map((item) => markdown.item(item)).filter(({ text }) => text)
    const passage = markdown.passage(block)
    const leadsIn = blocks[index + 1]?.type === 'list' && (block.type === 'heading' || passage.text.endsWith(':'))
    if (leadsIn || isComment(block) || block.type === 'thematicBreak' || saysNone(passage.text)) return []
    throw new ScenarioError(
      passage,
      `"## ${name}" holds a list, and this is not in it. Start the line with "- ", or indent it under the item above.`,
    )
  })
}
