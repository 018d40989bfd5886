import type { Node } from 'web-tree-sitter'
import { COMMENTS, FUNCTIONS, grammarOf, withSyntax } from '../map/parser.ts'
import { findTests, type TestCase } from './test-cases.ts'

/** One version of a file, in views of the same length, so that a pattern sees only what it is about. */
export interface Source {
  path: string
  text: string
  /** Comments blanked. */
  live: string
  /** Comments and the insides of strings blanked. */
  code: string
  /** Everything but comments blanked. */
  comments: string
  functions: Definition[]
  tests: TestCase[]
  /** From 1. */
  lineAt(offset: number): number
}

export type View = 'text' | 'live' | 'code' | 'comments'

export interface Definition {
  name: string
  /** The first line of its class, trait or impl, if it has one. */
  owner: string
  line: number
  /** Its statements on one line, without comments, docstring or braces. */
  body: string
}

type Span = [start: number, end: number]

const STRINGS = [
  'string',
  'template_string',
  'regex',
  'jsx_text',
  'interpreted_string_literal',
  'raw_string_literal',
  'string_literal',
]
const OWNERS = /^(?:class|class_declaration|abstract_class_declaration|class_definition|impl_item|trait_item)$/

/** A file in no known language is all code. */
export async function readSource(path: string, text: string): Promise<Source> {
  const lineAt = lineFinder(text)
  const grammar = text ? grammarOf(path) : undefined
  if (!grammar) return { path, text, live: text, code: text, comments: '', functions: [], tests: [], lineAt }
  return withSyntax(grammar, text, (root) => {
    const comments = root.descendantsOfType(COMMENTS).map((node): Span => [node.startIndex, node.endIndex])
    const strings = root.descendantsOfType(STRINGS).map(({ type, startIndex, endIndex }): Span => {
      const quote = type === 'jsx_text' ? 0 : 1
      return [startIndex + quote, endIndex - quote]
    })
    const live = blank(text, comments)
    const code = blank(live, strings)
    const gaps = [...comments, [text.length]].map(([start], n): Span => [comments[n - 1]?.[1] ?? 0, start ?? 0])
    return {
      path,
      text,
      live,
      code,
      comments: blank(text, gaps),
      functions: root.descendantsOfType(FUNCTIONS).flatMap((node) => define(node, live)),
      tests: findTests(root, grammar, { path, text, live, code }),
      lineAt,
    }
  })
}

function define(node: Node, live: string): Definition[] {
  const { parent } = node
  const name = node.childForFieldName('name') ?? parent?.childForFieldName('name') ?? parent?.childForFieldName('key')
  const body = node.childForFieldName('body')
  if (!name || !body) return []
  let owner = parent
  while (owner && !OWNERS.test(owner.type)) owner = owner.parent
  const statements = live
    .slice(body.startIndex, body.endIndex)
    .replace(/^\{([^]*)\}$|^r?("""|''')[^]*?\2/, '$1')
    .replace(/\s+/g, ' ')
  const heading = owner ? live.slice(owner.startIndex, owner.childForFieldName('body')?.startIndex) : ''
  return [{ name: name.text, owner: heading.trim(), line: node.startPosition.row + 1, body: statements.trim() }]
}

/** `spans` stand in order, and may nest. */
function blank(text: string, spans: Span[]): string {
  let [result, from] = ['', 0]
  for (const [start, end] of spans) {
    if (start < from || end <= start) continue
    result += text.slice(from, start) + text.slice(start, end).replace(/[^\n]+/g, (run) => ' '.repeat(run.length))
    from = end
  }
  return result + text.slice(from)
}

function lineFinder(text: string): (offset: number) => number {
  const ends = [...text.matchAll(/\n/g)].map(({ index }) => index)
  return (offset) => {
    let [low, high] = [0, ends.length]
    while (low < high) {
      const middle = (low + high) >> 1
      if ((ends[middle] ?? 0) < offset) low = middle + 1
      else high = middle
    }
    return low + 1
  }
}
