// The tests in a file, as Vitest, Jest, node:test, pytest, unittest, go test and cargo test spell them.
import type { Node } from 'web-tree-sitter'
import type { Grammar } from '../map/parser.ts'
import { isFixture, isTestFile } from './kinds.ts'

export interface TestCase {
  path: string
  line: number
  title: string
  /** The title, after those of the suites around it. */
  name: string
  /** Without comments, and the same however it is laid out. */
  body: string
  /** The body with its strings blanked. */
  code: string
  /** Laid out like `body`. */
  assertions: string[]
  /** It, or something around it, is skipped or expected to fail, at least sometimes. */
  skipped: boolean
  focused: boolean
}

interface Views {
  path: string
  text: string
  live: string
  code: string
}

/** A test or a suite: `marks` is the code that says how to run it. */
interface Block {
  node: Node
  name: string
  marks: string
  body: Node | null
  isTest: boolean
}

const SKIP_MARK =
  /\.(?:skip\w*|todo|fails|failing|fixme|runIf|xfail|expectedFailure)\b|^x(?:it|test|describe)\b|\b(?:skip|todo|fails)\s*:(?!\s*false)|@(?:skip\w*|expectedFailure)\b|#\[(?:ignore|should_panic|cfg\((?!test\))|cfg_attr\(.*ignore)/
const SKIP_CALL =
  /\b(?:t|this|ctx|context|pytest|self)\.(?:[sS]kip(?:f|Now|Test)?|todo|xfail|importorskip)\(|(?<![.\w])skip\(\)|\braise (?:unittest\.)?SkipTest/
const SKIP_FILE =
  /^\/\/ ?(?:go:build|\+build) |^pytestmark\b.*\b(?:skip|xfail)|^pytest\.skip\(|^__test__ = False|^#!\[cfg\((?!test\))/m
const FOCUS_MARK = /\.only\b|^f(?:it|describe)\b|\bonly\s*:\s*true/
const JS_BLOCK = /^(?:[xf]|t\.)?(?:(it|test|specify)|describe|suite|context)(?:$|[.(`])/
const JS_NOT_A_TEST = /\.(?:describe|step|extend|before\w+|after\w+)\b/
const ASSERTION =
  /^(?:await |return )?(?:expect\w*|(?:t\.|self\.|debug_)?assert\w*|require\.\w+|t\.(?:is|not|ok|true|false|\w*[eE]qual|throws\w*))\s*[.(! ]|^with pytest\.raises|^if\b[^]*\bt\.(?:Error|Fatal|Fail)/
const STATEMENTS = ['expression_statement', 'return_statement', 'assert_statement', 'with_statement', 'if_statement']

export function findTests(root: Node, grammar: Grammar, views: Views): TestCase[] {
  // Only Rust keeps its tests in the files that they test.
  if ((grammar !== 'rust' && !isTestFile(views.path)) || isFixture(views.path)) return []
  const slice = (view: string, node: Node | null): string => (node ? view.slice(node.startIndex, node.endIndex) : '')
  const code = (node: Node | null): string => slice(views.code, node)
  const blocks = (grammar in FINDERS ? FINDERS[grammar as keyof typeof FINDERS] : scriptBlocks)(root, code)
  const fileSkipped = SKIP_FILE.test(grammar === 'go' ? views.text : views.code)
  const around: Block[] = []
  return blocks.flatMap((block) => {
    while ((around.at(-1)?.node.endIndex ?? Infinity) <= block.node.startIndex) around.pop()
    around.push(block)
    if (!block.isTest) return []
    const { node, body } = block
    const statements = body?.type.endsWith('block') ? body.descendantsOfType(STATEMENTS) : body ? [body] : []
    return {
      path: views.path,
      line: node.startPosition.row + 1,
      title: block.name,
      name: around.map(({ name }) => name).join(' > '),
      body: tidy(slice(views.live, body)),
      code: code(body),
      assertions: statements.filter((one) => ASSERTION.test(code(one))).map((one) => tidy(slice(views.live, one))),
      skipped: fileSkipped || around.some(({ marks }) => SKIP_MARK.test(marks)) || SKIP_CALL.test(code(body)),
      focused: around.some(({ marks }) => FOCUS_MARK.test(marks)),
    }
  })
}

/** Takes out what a formatter would change. */
export function tidy(code: string): string {
  return code
    .replace(/[\s;]+/g, ' ')
    .replace(/["`]/g, "'")
    .replace(/ ?([^\w ]) ?/g, '$1')
    .replace(/,(?=[)\]}])/g, '')
    .trim()
}

type Finder = (root: Node, code: (node: Node | null) => string) => Block[]

const scriptBlocks: Finder = (root, code) =>
  root.descendantsOfType('call_expression').flatMap((node) => {
    const callee = code(node.childForFieldName('function'))
    const kind = JS_BLOCK.exec(callee)
    // In `test.each(table)(title, run)`, only the outer call is the test.
    if (!kind || node.parent?.childForFieldName('function')?.equals(node)) return []
    const [title, ...rest] = node.childForFieldName('arguments')?.namedChildren ?? []
    if (!title || /function/.test(title.type)) return []
    const run = rest.find(({ type }) => /function/.test(type))
    const marks = [callee, ...rest.filter(({ type }) => type === 'object').map(code)].join(' ')
    const isTest = kind[1] !== undefined && !JS_NOT_A_TEST.test(callee)
    const body = run?.childForFieldName('body') ?? rest.at(-1) ?? null
    return { node, name: title.text.replace(/^["'`]|["'`]$/g, ''), marks, body, isTest }
  })

const FINDERS = {
  python: (root, code) =>
    root.descendantsOfType(['function_definition', 'class_definition']).map((node) => {
      const block = named(node, siblingsBefore(node, /^decorator$/).map(code))
      return { ...block, isTest: node.type === 'function_definition' && block.name.startsWith('test') }
    }),
  go: (root) =>
    root.descendantsOfType('function_declaration').map((node) => {
      const block = named(node, [])
      return { ...block, isTest: /^Test(?!Main$)/.test(block.name) }
    }),
  rust: (root, code) =>
    root.descendantsOfType(['function_item', 'mod_item']).map((node) => {
      const block = named(node, siblingsBefore(node, /^attribute_item$/).map(code))
      return { ...block, isTest: /#\[(?:\w+::)*(?:rs)?test\b/.test(block.marks) }
    }),
} satisfies Record<string, Finder>

function named(node: Node, marks: string[]): Omit<Block, 'isTest'> {
  const name = node.childForFieldName('name')?.text ?? ''
  return { node, name, marks: marks.join(' '), body: node.childForFieldName('body') }
}

function siblingsBefore(node: Node, type: RegExp): Node[] {
  const found: Node[] = []
  for (let other = node.previousNamedSibling; other; other = other.previousNamedSibling) {
    if (type.test(other.type)) found.push(other)
    else if (!other.type.includes('comment')) break
  }
  return found
}
