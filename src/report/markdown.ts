// Markdown is built as a tree and written by mdast, so that text from an agent cannot become markup.
import type { BlockContent, Heading, PhrasingContent, TableRow } from 'mdast'
import { gfmTableToMarkdown } from 'mdast-util-gfm-table'
import { toMarkdown } from 'mdast-util-to-markdown'
import { oneLine } from '../base/text.ts'
import { printable, urlPath } from './plain.ts'

/** `false` and `undefined` are left out, so that a part can be conditional. */
export type Inline = string | PhrasingContent | false | undefined | Inline[]
export type Block = BlockContent | false | undefined | Block[]

const MOST_INLINE = 4000
const CODE_SPAN = /(?<!`)`([^`|<\\ ][^`|<\\]{0,100})`(?!`)/

export function markdown(...blocks: Block[]): string {
  return toMarkdown(
    { type: 'root', children: flatten(blocks) },
    {
      bullet: '-',
      extensions: [gfmTableToMarkdown({ tablePipeAlign: false })],
      // GitHub reads this as strikethrough.
      unsafe: [{ character: '~', inConstruct: 'phrasing' }],
    },
  )
}

export function heading(depth: Heading['depth'], ...parts: Inline[]): BlockContent {
  return { type: 'heading', depth, children: phrase(parts) }
}

/** A heading and its blocks, or nothing if there are none. */
export function section(title: string, ...blocks: Block[]): Block {
  return flatten(blocks).length > 0 && [heading(2, title), blocks]
}

export function paragraph(...parts: Inline[]): BlockContent {
  return { type: 'paragraph', children: phrase(parts) }
}

export function notice(...parts: Inline[]): BlockContent {
  return { type: 'blockquote', children: [paragraph(...parts)] }
}

export function fence(text: string, lang = 'text'): BlockContent {
  return { type: 'code', lang, value: printable(text).trimEnd() }
}

export function list(items: Inline[]): Block {
  const children = items.filter(Boolean).map((item) => ({ type: 'listItem' as const, children: [paragraph(item)] }))
  return children.length > 0 && { type: 'list', spread: false, children }
}

/** A column whose title is `false` is left out. */
export function table(titles: (string | false)[], rows: Inline[][]): Block {
  const row = (cells: Inline[]): TableRow => ({
    type: 'tableRow',
    children: cells
      .filter((_, column) => titles[column] !== false)
      .map((cell) => ({ type: 'tableCell', children: phrase([cell]) })),
  })
  return rows.length > 0 && { type: 'table', children: [titles, ...rows].map(row) }
}

export function strong(...parts: Inline[]): PhrasingContent {
  return { type: 'strong', children: phrase(parts) }
}

export function code(text: string): PhrasingContent {
  const value = oneLine(printable(text), MOST_INLINE)
  // In a table, a backslash before a pipe would end the cell, and code has no way to escape it.
  return { type: value === '' || value.includes('\\|') ? 'text' : 'inlineCode', value }
}

/** `path` is relative to the document. */
export function link(path: string, label: Inline, fragment = ''): PhrasingContent {
  return { type: 'link', url: urlPath(path) + fragment, children: phrase([label]) }
}

export function joined(parts: Inline[], separator: string): Inline {
  return parts.filter(Boolean).map((part, index) => [index > 0 && separator, part])
}

function phrase(parts: Inline[]): PhrasingContent[] {
  const nodes: PhrasingContent[] = []
  for (const part of flatten<string | PhrasingContent>(parts).flatMap(withCode)) {
    const node = { ...part }
    const last = nodes.at(-1)
    // Escaping looks at neighbouring characters, so it must see a run of text whole.
    if (node.type === 'text' && last?.type === 'text') last.value += node.value
    else nodes.push(node)
  }
  return nodes
}

// Agents name flags and files in backticks. A harmless span of that kind is kept as code, and all else is escaped.
function withCode(part: string | PhrasingContent): PhrasingContent[] {
  if (typeof part !== 'string') return [part]
  const line = printable(part).replace(/\s+/g, ' ')
  const pieces = (line.length > MOST_INLINE ? oneLine(line, MOST_INLINE) : line).split(CODE_SPAN)
  return pieces.flatMap((value, index) => (value ? { type: index % 2 ? 'inlineCode' : 'text', value } : []))
}

type Nested<T> = T | false | undefined | Nested<T>[]

function flatten<T>(parts: Nested<T>[]): T[] {
  return parts.flatMap((part) => (Array.isArray(part) ? flatten(part) : part || [])) as T[]
}
