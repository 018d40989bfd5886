// Only inserts text, so that the rest of the user's config stays byte for byte as it was.
import { parse } from '@babel/parser'
import type { Node, Statement } from '@babel/types'
import { block, IMPORT_LINE, UNIT_PROJECT } from './config-text.ts'

/** Nothing, unless the config is a plain object that leaves no doubt where its projects are. */
export function insertCall(text: string, call: string[]): string | undefined {
  const statements = statementsOf(text)
  const plan = planFor(configIn(statements), call.with(-1, '}),'))
  if (!plan) return undefined
  const [top, inside] = [statements[0]!.start!, plan.into.start! + 1]
  const [before, after] = [text.slice(top, inside), text.slice(inside)]
  const step = /^\t/m.test(text) ? '\t' : '  '
  const end = text.includes('\r\n') ? '\r\n' : '\n'
  const newLine = end + /^[ \t]*/.exec(before.slice(before.lastIndexOf('\n') + 1))![0] + step
  const added = plan.lines.map((line) => newLine + line.replace(/^ +/, (run) => step.repeat(run.length / 2)))
  const rest = /^[ \t]*\r?\n/.test(after) ? after : newLine + after.trimStart()
  return [text.slice(0, top), IMPORT_LINE, end, before, ...added, rest].join('')
}

function statementsOf(text: string): Statement[] {
  try {
    return parse(text, { sourceType: 'module', plugins: ['typescript'] }).program.body
  } catch {
    return []
  }
}

function configIn(statements: Statement[]): Node | undefined {
  const exported = statements.find((statement) => statement.type === 'ExportDefaultDeclaration')?.declaration
  return exported?.type === 'CallExpression' && nameOf(exported.callee) === 'defineConfig'
    ? exported.arguments[0]
    : exported
}

/** The lines to add, and the list or object that they go at the start of. */
function planFor(config: Node | undefined, call: string[]): { lines: string[]; into: Node } | undefined {
  const top = membersOf(config)
  const test = top?.test ? membersOf(top.test) : {}
  if (!config || !top || !test || top.root || test.root || test.workspace) return undefined
  if (test.projects) return test.projects.type === 'ArrayExpression' ? { lines: call, into: test.projects } : undefined
  // A project that extends the root would run the root's global set-up a second time.
  if (test.globalSetup) return undefined
  const projects = block('projects: [', [`${test.name ? '{ extends: true }' : UNIT_PROJECT},`, ...call], '],')
  return top.test ? { lines: projects, into: top.test } : { lines: block('test: {', projects, '},'), into: config }
}

/** An object's values by key, if every key can be read off the page. */
function membersOf(node: Node | undefined): Record<string, Node | undefined> | undefined {
  if (node?.type !== 'ObjectExpression') return undefined
  const members: Record<string, Node> = {}
  for (const member of node.properties) {
    if (member.type === 'SpreadElement' || member.computed) return undefined
    members[nameOf(member.key)] = member.type === 'ObjectProperty' ? member.value : member
  }
  return members
}

function nameOf(node: Node): string {
  return node.type === 'Identifier' ? node.name : node.type === 'StringLiteral' ? node.value : ''
}
