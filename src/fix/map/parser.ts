import { extname } from 'node:path'
import type { Node, Parser } from 'web-tree-sitter'
import { packageFile } from '../../base/paths.ts'

export type Grammar = 'typescript' | 'tsx' | 'javascript' | 'python' | 'go' | 'rust'

const ENDINGS: [Grammar, RegExp][] = [
  ['typescript', /^\.[cm]?ts$/],
  ['tsx', /^\.tsx$/],
  ['javascript', /^\.(?:[cm]?js|jsx)$/],
  ['python', /^\.pyi?$/],
  ['go', /^\.go$/],
  ['rust', /^\.rs$/],
]

/** The node types, over all six grammars, whose `body` is code to run. */
export const FUNCTIONS: string[] = [
  'function_declaration',
  'function_expression',
  'generator_function',
  'generator_function_declaration',
  'arrow_function',
  'method_definition',
  'function_definition',
  'method_declaration',
  'func_literal',
  'function_item',
]
export const COMMENTS: string[] = ['comment', 'line_comment', 'block_comment']

let runtime: Promise<typeof import('web-tree-sitter')> | undefined
const parsers = new Map<Grammar, Promise<Parser>>()

export function grammarOf(path: string): Grammar | undefined {
  return ENDINGS.find(([, ending]) => ending.test(extname(path)))?.[0]
}

/** Parses `text` and hands `read` the root. The tree is freed afterwards, so `read` must return no node. */
export async function withSyntax<T>(grammar: Grammar, text: string, read: (root: Node) => T): Promise<T> {
  if (!parsers.has(grammar)) parsers.set(grammar, loadParser(grammar))
  const tree = (await parsers.get(grammar))?.parse(text)
  if (!tree) throw new Error(`The ${grammar} parser gave no tree.`)
  try {
    return read(tree.rootNode)
  } finally {
    tree.delete()
  }
}

async function loadParser(grammar: Grammar): Promise<Parser> {
  runtime ??= import('web-tree-sitter').then((library) => library.Parser.init().then(() => library))
  const { Language, Parser } = await runtime
  return new Parser().setLanguage(await Language.load(packageFile(`dist/grammars/${grammar}.wasm`)))
}
