// Only inserts text, so that the rest of the user's config stays byte for byte as it was.
import { parseModule, type ASTNode } from 'magicast'
import { block, IMPORT_LINE, UNIT_PROJECT } from './config-text.ts'

type Place = { line: number; column: number }

/** Nothing, unless the config is a plain object that leaves no doubt where its projects are. */
export function insertCall(text: string, call: string[]): string | undefined {
  const plan = planFor(text, call.with(-1, '}),'))
  if (!plan) return undefined
  const lines = text.split('\n')
  const end = text.includes('\r\n') ? '\r\n' : '\n'
  const step = /^\t/m.test(text) ? '\t' : '  '
  const insert = ({ line, column }: Place, added: string): void => {
    const old = lines[line - 1]!
    lines[line - 1] = old.slice(0, column) + added + old.slice(column)
  }
  const opening = plan.into.loc!.start
  const indent = /^[ \t]*/.exec(lines[opening.line - 1]!)![0]
  const added = plan.lines.map(
    (line) => end + indent + `  ${line}`.replace(/^ +/, (run) => step.repeat(run.length / 2)),
  )
  const goesOn = lines[opening.line - 1]!.slice(opening.column + 1).trim() !== ''
  insert({ ...opening, column: opening.column + 1 }, added.join('') + (goesOn ? end + indent + step : ''))
  insert(plan.first.loc!.start, IMPORT_LINE + end)
  return lines.join('\n')
}

/** The lines to add, the list or object that they open, and the module's first statement. */
function planFor(text: string, call: string[]): { lines: string[]; into: ASTNode; first: ASTNode } | undefined {
  try {
    // The parser widens tabs, which would shift its columns.
    const module = parseModule(text.replaceAll('\t', ' '))
    const exported = module.exports.default
    const isDefined = exported.$type === 'function-call' && exported.$callee === 'defineConfig'
    const config = isDefined ? exported.$args[0] : exported
    if (!isPlain(config.$ast) || config.root) return undefined
    const [first] = (module.$ast as Extract<ASTNode, { type: 'Program' }>).body
    const into = (node: ASTNode, lines: string[]): ReturnType<typeof planFor> => ({ lines, into: node, first: first! })
    const { test } = config
    const projects = block('projects: [', [`${test?.name ? '{ extends: true }' : UNIT_PROJECT},`, ...call], '],')
    if (!test) return into(config.$ast, block('test: {', projects, '},'))
    if (!isPlain(test.$ast) || test.workspace || test.root) return undefined
    if (test.projects) return test.projects.$ast.type === 'ArrayExpression' ? into(test.projects.$ast, call) : undefined
    // A project that extends the root would run the root's global set-up a second time.
    return test.globalSetup ? undefined : into(test.$ast, projects)
  } catch {
    // magicast throws on syntax that it cannot follow.
    return undefined
  }
}

function isPlain(node: ASTNode): boolean {
  return node.type === 'ObjectExpression' && node.properties.every(({ type }) => type !== 'SpreadElement')
}
