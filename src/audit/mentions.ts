// Which words of a call are paths, and what the call does with them. Nothing here looks at the disk.
import { isInterpreter, isSourcing } from '../base/interpreters.ts'
import { stringsIn } from '../base/text.ts'
import { programOf, type Invocation } from '../record/commands.ts'
import type { Step } from '../record/schema.ts'

/**
 * - `read`, `search` (all that is below it) and `move` (copied or written, so success is silent) open the path.
 * - `probe` only asks whether it is there.
 * - `code` stands inside a program's text, and `hint` anywhere else that it may have been used from.
 */
type Use = 'read' | 'search' | 'move' | 'probe' | 'code' | 'hint'

export interface Mention {
  typed: string
  use: Use
}

const names = (list: string): Set<string> => new Set(list.split(' '))
const TALKERS = names('echo printf basename dirname export unset true false : which type command rm unlink')
const PROBES = names('cd pushd test [ stat ln readlink realpath')
const MOVERS = names('cp mv rsync tar zip install dd tee')
const SEARCHERS = names('find fd rg ag ack tree du tar rsync')
const RECURSIVE_ON_REQUEST = names('grep egrep fgrep ls cp zip diff')
const PATTERN_FIRST = names('grep egrep fgrep rg ag ack fd sed awk jq')
const TEXT_OPTION = /^(?:-e|--regexp|-i?(?:name|path|regex|lname|wholename)|-m|--message|--grep|-S)$/
const PATH_IN_TEXT =
  /(['"`])((?:\/|\.\.\/|~\/)[^'"`\n]*)\1|(?<![\w.:/~-])(?:file:\/\/)?((?:\/|\.\.\/|~\/)[^\s'"`,;:()<>|]+)/g

/** Whether it may open what a text or file that it is given names. */
export function runsCode(invocation: Invocation): boolean {
  const program = programOf(invocation)
  return isInterpreter(program) || isSourcing(program) || program === 'awk' || program === 'make'
}

/** Whether it only speaks of itself or of its arguments, so that it cannot print a file that it does not name. */
export function isPlain(invocation: Invocation): boolean {
  const program = programOf(invocation)
  const aboutItself = /^--(?:help|version)$/.test(invocation.words[1] ?? '')
  return aboutItself || TALKERS.has(program) || PROBES.has(program) || /^(?:git|ls|pwd|mkdir|)$/.test(program)
}

export function mentionsInCommand(invocation: Invocation): Mention[] {
  const { words, reads, writes, stdin } = invocation
  const program = programOf(invocation)
  const use = useOf(invocation)
  const args = operands(invocation)
  const here = use === 'search' || program === 'ls' ? args.length === 0 : program === 'git'
  const texts = PATTERN_FIRST.has(program) && program !== 'awk' ? [] : [...words.slice(1), stdin]
  return [
    ...as(use, [...args, ...(here ? ['.'] : [])]),
    ...as('read', [...reads, ...words.slice(0, 1).filter((word) => word.includes('/'))]),
    ...as('move', writes),
    ...as(runsCode(invocation) ? 'code' : 'hint', texts.flatMap(pathsIn)),
  ]
}

export function mentionsInTool({ kind, tool, target, input }: Step): Mention[] {
  if (kind === 'read' || kind === 'fetch') return as('read', [target])
  if (kind === 'write') return as('move', [target])
  if (kind === 'search') {
    const folder = typeof input.path === 'string' ? input.path : '.'
    const glob = /glob/i.test(tool) ? String(input.pattern) : ''
    return as('search', [/^[/~]/.test(glob) ? glob : glob ? `${folder}/${glob}` : folder])
  }
  if (kind !== 'mcp') return []
  const values = stringsIn(input)
  return [...as('read', values), ...as('hint', values.flatMap(pathsIn))]
}

/** The paths in prose or code that could lead out of a room. */
export function pathsIn(text: string): string[] {
  return [...text.matchAll(PATH_IN_TEXT)].map((match) => match[2] ?? match[3] ?? '').filter((path) => /\w/.test(path))
}

function useOf(invocation: Invocation): Use {
  const program = programOf(invocation)
  const asked = invocation.words.some((word) => /^-[a-z]*R|^--(?:dereference-)?recursive$/.test(word))
  const askedInLowerCase = program !== 'ls' && invocation.words.some((word) => /^-[a-zA-Z]*r/.test(word))
  if (TALKERS.has(program)) return 'hint'
  if (PROBES.has(program)) return 'probe'
  if (SEARCHERS.has(program) || (RECURSIVE_ON_REQUEST.has(program) && (asked || askedInLowerCase))) return 'search'
  return MOVERS.has(program) || invocation.writes.some((path) => path !== '/dev/null') ? 'move' : 'read'
}

export function isMover(invocation: Invocation): boolean {
  return MOVERS.has(programOf(invocation))
}

/** The arguments that can be paths. What a command searches for is not one. */
function operands(invocation: Invocation): string[] {
  const [, ...args] = invocation.words
  const program = programOf(invocation)
  const takesText = PATTERN_FIRST.has(program) || program === 'find' || program === 'git'
  const kept = args
    .filter((_, index) => !(takesText && TEXT_OPTION.test(args[index - 1] ?? '')))
    .filter((word) => !/^\d+$|^--(?:regexp|include|exclude|exclude-dir|glob|grep|message)=/.test(word))
    .map((word) => word.replace(/^-*[\w-]+=|^-[a-zA-Z](?=[/.])|^@/, ''))
    .filter((word) => !word.startsWith('-'))
  if (program === 'git' && kept[0] === 'grep') return kept.slice(2)
  const patternGiven = args.some((word) => /^(?:-e|-f|--regexp|--files)(?:=|$)/.test(word))
  return PATTERN_FIRST.has(program) && !patternGiven ? kept.slice(1) : kept
}

function as(use: Use, paths: string[]): Mention[] {
  return paths.filter((typed) => typed && typed.length < 1024 && !typed.includes('\n')).map((typed) => ({ typed, use }))
}
