import { isComment, Markdown } from './markdown.ts'
import type { Passage } from './problem.ts'
import { sectionNamed } from './sections.ts'

/** What an `_always.md` holds every scenario to. */
export interface Always {
  items: Passage[]
  /** The blocks of prose around the list. */
  notes: string[]
}

/** Starts an item that stood under a "Must not" heading, and would say the opposite without it. */
export const FORBIDDEN = 'Must not: '

export function parseAlways(source: Passage): Always {
  const markdown = new Markdown(source)
  const always: Always = { items: [], notes: [] }
  let prefix = ''
  for (const block of markdown.blocks) {
    if (block.type === 'list') {
      const items = block.children.map((item) => markdown.item(item)).filter(({ text }) => text)
      always.items.push(...items.map((item) => ({ ...item, text: prefix + item.text })))
    } else if (!isComment(block)) {
      const { text } = markdown.passage(block)
      const section = sectionNamed(text)
      if (section || block.type === 'heading') prefix = section === 'Must not' ? FORBIDDEN : ''
      if (!section) always.notes.push(text)
    }
  }
  return always
}
