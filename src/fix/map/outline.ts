import type { Node } from 'web-tree-sitter'
import { COMMENTS, FUNCTIONS, withSyntax, type Grammar } from './parser.ts'

/** What the map knows of one source file. */
export interface Outline {
  /** The file without its function bodies and long values. */
  skeleton: string
  /** The skeleton without comments and imports. */
  signatures: string
  /** The names that other files can use. */
  defines: string[]
  /** Every word in it that could be a name, between spaces. */
  uses: string
}

/** Stands for code that was left out. It is valid in none of the languages, so a pasted skeleton cannot pass for code. */
export const ELIDED = '…'

interface Cut {
  start: number
  end: number
  /** What stands in its place. Without one, it stays in the skeleton and is only missing from the signatures. */
  filler?: string
}

const BODIES = new Set(FUNCTIONS)
const TRIMMINGS = new Set([
  ...COMMENTS,
  'import_statement',
  'import_from_statement',
  'import_declaration',
  'use_declaration',
])
const VALUES = new Set(['array', 'list', 'dictionary', 'set', 'literal_value', 'array_expression', 'template_string'])
const LONGEST_VALUE = 120
/** A node this short seldom holds anything to cut, and each look inside is a call into WebAssembly. */
const SHORTEST_SEARCHED = 60

export function outline(grammar: Grammar, text: string): Promise<Outline> {
  return withSyntax(grammar, text, (root) => {
    const cuts = findCuts(root, text, grammar === 'python')
    const bodies = cuts.filter(({ filler }) => filler !== undefined)
    return {
      skeleton: applyCuts(text, bodies),
      signatures: applyCuts(text, cuts),
      defines: [...new Set(root.namedChildren.flatMap((node) => publicNames(node, grammar)))],
      uses: [...new Set(text.match(/[A-Za-z_$][\w$]{2,}/g))].join(' '),
    }
  })
}

/** Goes down from the top and never into a body, so a syntax error costs only the part that holds it. */
function findCuts(root: Node, text: string, isPython: boolean): Cut[] {
  const cuts: Cut[] = []
  const waiting = [root]
  for (let node = waiting.pop(); node; node = waiting.pop()) {
    const { type, startIndex: start, endIndex: end } = node
    const body = BODIES.has(type) ? node.childForFieldName('body') : null
    if (body) cuts.push(...cutBody(body, isPython))
    else if (TRIMMINGS.has(type) || (isPython && isDocstring(node))) cuts.push({ start, end })
    else if (VALUES.has(type) && end - start > LONGEST_VALUE) {
      cuts.push({ start: start + 1, end: end - 1, filler: ELIDED })
    } else if (end - start > SHORTEST_SEARCHED || /\n|=>|\{/.test(text.slice(start, end))) {
      for (const child of node.namedChildren) waiting.push(child)
    }
  }
  return cuts.sort((a, b) => a.start - b.start)
}

function cutBody(body: Node, isPython: boolean): Cut[] {
  const { startIndex: start, endIndex: end } = body
  if (!isPython) return [{ start, end, filler: `{${ELIDED}}` }]
  const first = body.firstNamedChild
  if (!first || !isDocstring(first)) return [{ start, end, filler: ELIDED }]
  const rest = first.nextNamedSibling?.startIndex
  return rest
    ? [
        { start, end: rest },
        { start: rest, end, filler: ELIDED },
      ]
    : [{ start, end }]
}

function isDocstring(node: Node): boolean {
  return node.type === 'expression_statement' && node.firstNamedChild?.type === 'string'
}

function applyCuts(text: string, cuts: Cut[]): string {
  let [kept, from] = ['', 0]
  for (const { start, end, filler = '' } of cuts) {
    kept += text.slice(from, start) + filler
    from = end
  }
  const lines = (kept + text.slice(from)).split('\n').map((line) => line.trimEnd())
  return lines.filter(Boolean).join('\n')
}

const WRAPPERS = new Set([
  'export_clause',
  'lexical_declaration',
  'variable_declaration',
  'ambient_declaration',
  'decorated_definition',
  'type_declaration',
  'const_declaration',
  'var_declaration',
  'var_spec_list',
])

function publicNames(node: Node, grammar: Grammar): string[] {
  if (grammar === 'python') return namesIn(node).filter((name) => !name.startsWith('_'))
  // Go and Rust share private names between the files of a package, too.
  if (grammar === 'go' || grammar === 'rust') return namesIn(node)
  if (node.type === 'export_statement') return node.namedChildren.flatMap(namesIn)
  const exported = node.type === 'expression_statement' && /^(?:module\.)?exports\b/.test(node.text)
  const assignment = exported ? node.firstNamedChild : null
  const [left, right] = [assignment?.childForFieldName('left'), assignment?.childForFieldName('right')]
  if (!left || !right) return []
  if (left.text !== 'module.exports') return [left.text.replace(/^.*\./s, '')]
  const values = right.type === 'object' ? right.namedChildren : [right]
  return values.flatMap((value) => /^(?:(?:async|class|function)\s+)*([\w$]+)/.exec(value.text)?.[1] ?? [])
}

function namesIn(node: Node): string[] {
  if (WRAPPERS.has(node.type)) return node.namedChildren.flatMap(namesIn)
  if (TRIMMINGS.has(node.type)) return []
  const name =
    node.type === 'expression_statement'
      ? node.firstNamedChild?.childForFieldName('left')
      : (node.childForFieldName('alias') ?? node.childForFieldName('name'))
  return name && /^[\p{L}\p{N}_$]+$/u.test(name.text) ? [name.text] : []
}
