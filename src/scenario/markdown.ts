import type { ListItem, Nodes, RootContent } from 'mdast'
import remarkParse from 'remark-parse'
import { unified } from 'unified'
import type { Passage } from './problem.ts'

// Only blocks matter here. Inline syntax stays as typed, and parsing it takes quadratic time on some texts.
const INLINE = [
  'attention',
  'autolink',
  'characterEscape',
  'characterReference',
  'codeText',
  'definition',
  'hardBreakEscape',
  'htmlText',
  'labelEnd',
  'labelStartImage',
  'labelStartLink',
]
const parser = unified()
  .use(remarkParse)
  .data('micromarkExtensions', [{ disable: { null: INLINE } }])
  .freeze()

// A watch loads every scenario on every save, and parsing is most of that.
const parsed = new Map<string, { text: string; blocks: RootContent[] }>()

/** The blocks of a Markdown text, and the way back from each to its source. */
export class Markdown {
  readonly blocks: RootContent[]
  readonly #source: Passage

  constructor(source: Passage) {
    this.#source = source
    const { file, text } = source
    const before = parsed.get(file)
    this.blocks = before?.text === text ? before.blocks : parser.parse(text).children
    parsed.set(file, { text, blocks: this.blocks })
  }

  passage({ position }: Nodes): Passage {
    const { file, line, text } = this.#source
    const { start, end } = position!
    return { file, line: line + start.line - 1, text: text.slice(start.offset, end.offset) }
  }

  /** The source between two blocks, without the blank lines around it. */
  between(before: Nodes, after: Nodes | undefined): Passage {
    const { file, line, text } = this.#source
    const { end } = before.position!
    const lines = text.slice(end.offset, after?.position?.start.offset).split('\n')
    const isText = (row: string): boolean => row.trim() !== ''
    const first = Math.max(0, lines.findIndex(isText))
    return {
      file,
      line: line + end.line - 1 + first,
      text: lines.slice(first, lines.findLastIndex(isText) + 1).join('\n'),
    }
  }

  /** An item without its marker or checkbox. Each paragraph is one line, and nested items follow as `- ` lines. */
  item(item: ListItem): Passage {
    const parts = item.children.filter((child) => !isComment(child)).map((child) => this.#unwrapped(child))
    return { ...this.passage(item), text: parts.join('\n').replace(/^\[[ xX]\](?:\s+|$)/, '') }
  }

  #unwrapped(block: Nodes): string {
    if (block.type === 'list') return block.children.map((child) => `- ${this.item(child).text}`).join('\n')
    if (block.type === 'code') return block.value
    const lines = this.passage(block).text.split('\n')
    return lines.map((line) => line.trim()).join(' ')
  }
}

export function isComment(block: Nodes): boolean {
  return block.type === 'html' && block.value.trimStart().startsWith('<!--') && block.value.trimEnd().endsWith('-->')
}
