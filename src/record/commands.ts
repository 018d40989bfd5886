import { basename, isAbsolute, join } from 'node:path'
import type * as Unbash from 'unbash'
import { isShell } from '../base/interpreters.ts'

/** One program that a command line starts. */
export interface Invocation {
  /** The program and its arguments, with wrappers such as `env` taken off. What cannot be known stays as typed. */
  words: string[]
  /** Absolute, or relative to where the line began. */
  cwd: string
  /** The files of its redirections, and the values of its own variables. */
  reads: string[]
  writes: string[]
  /** Its here-documents. */
  stdin: string
}

export interface ShellLine {
  invocations: Invocation[]
  /** Where the shell stands afterwards, spelt like an invocation's `cwd`. */
  cwd: string
}

const WRAPPER = /^(?:env|sudo|exec|command|builtin|nohup|nice|time|timeout|stdbuf|setsid|xargs|npx)$/
const WRAPPER_OPTION = /^(?:-|[\d.]+[smh]?$|\w+=|\{\}$)/
/** Options of a wrapper whose value is the next word. */
const TAKES_VALUE = /^(?:xargs -[Iad]|env -[uC]|sudo -[ug]|timeout -s|npx (?:-p|--package))$/
// Loops and `eval` multiply, so a short line could otherwise hold up the run.
const MOST_REPEATS = 500

/** Reads a command line without running it. Assignments are written to `variables`, for the lines that follow. */
export async function readShell(line: string, variables = new Map<string, string>()): Promise<ShellLine> {
  const reader = new Reader(await import('unbash'), variables)
  reader.read(line)
  return { invocations: reader.invocations, cwd: reader.cwd }
}

/** The program's bare name. */
export function programOf({ words }: Invocation): string {
  return basename(words[0] ?? '')
}

class Reader {
  readonly invocations: Invocation[] = []
  cwd = '.'
  #previous = '.'
  #repeats = 0
  readonly #unbash: typeof Unbash
  readonly #variables: Map<string, string>

  constructor(unbash: typeof Unbash, variables: Map<string, string>) {
    this.#unbash = unbash
    this.#variables = variables
  }

  read(source: string): void {
    if (this.#repeats++ < MOST_REPEATS) this.#visit(this.#unbash.parse(source))
  }

  readonly #visit = (node: Unbash.SyntaxNode): void => {
    const { cwd } = this
    if (node.type === 'For' && node.wordlist?.length) return this.#loop(node, node.wordlist)
    this.#unbash.forEachChild(node, this.#visit)
    if (node.type === 'Command') this.#command(node)
    if (node.type === 'Redirected') this.#add([], node.redirects)
    if (node.type === 'Subshell' || node.type === 'CommandExpansion') this.cwd = cwd
  }

  #loop({ name, body }: Unbash.For, values: readonly Unbash.Word[]): void {
    values.forEach(this.#visit)
    for (const [index, value] of values.entries()) {
      if (index > 0 && this.#repeats++ >= MOST_REPEATS) return
      this.#variables.set(name.value, this.#expand(value))
      this.#visit(body)
    }
  }

  #command({ name, prefix, args, redirects }: Unbash.Command): void {
    const own = prefix.flatMap((node) => (node.type === 'Assignment' ? [this.#assign(node)] : []))
    for (const arg of args) if (arg.type === 'Assignment') this.#assign(arg)
    const typed = name ? [name, ...args.filter((arg) => arg.type === 'Word')].map(this.#expand) : []
    const invocation = this.#add(unwrap(typed), redirects, name ? own : [])
    const program = programOf(invocation)
    const rest = invocation.words.slice(1)
    if (program === 'cd' || program === 'pushd') this.#move(rest.find((word) => !/^-./.test(word)))
    if (program === 'popd') this.#move('-')
    if (program === 'eval') this.read(rest.join(' '))
    if (isShell(program)) {
      const flag = rest.findIndex((word) => /^-[a-z]*c$/.test(word))
      this.read(flag < 0 ? invocation.stdin : (rest[flag + 1] ?? ''))
      this.cwd = invocation.cwd
    }
  }

  #add(words: string[], redirects: readonly Unbash.Redirection[], reads: string[] = []): Invocation {
    const invocation: Invocation = { words, cwd: this.cwd, reads, writes: [], stdin: '' }
    for (const redirect of redirects) {
      if (redirect.type === 'HereDoc') invocation.stdin += redirect.body.text
      else if (!redirect.target || redirect.operator.endsWith('&')) continue
      else if (redirect.type === 'HereString') invocation.stdin += this.#expand(redirect.target)
      else invocation[redirect.operator === '<' ? 'reads' : 'writes'].push(this.#expand(redirect.target))
    }
    this.invocations.push(invocation)
    return invocation
  }

  #move(to = this.#variables.get('HOME') ?? '.'): void {
    const next = to === '-' ? this.#previous : isAbsolute(to) ? to : join(this.cwd, to)
    this.#previous = this.cwd
    this.cwd = next
  }

  #assign({ name, value }: Unbash.Assignment): string {
    // The cut stops `a=$a$a`, said often enough, from filling the memory.
    const text = value.type === 'Word' ? this.#expand(value).slice(0, 4096) : ''
    this.#variables.set(name, text)
    return text
  }

  readonly #expand = ({ parts, value, text }: Unbash.Word): string => {
    const word = parts ? parts.map(this.#part).join('') : value
    return /^~(?:\/|$)/.test(text) ? (this.#variables.get('HOME') ?? '~') + word.slice(1) : word
  }

  readonly #part = (part: Unbash.WordPart): string => {
    if (part.type === 'DoubleQuoted') return part.parts.map(this.#part).join('')
    if ('value' in part) return part.value
    const name = part.text === '$(pwd)' ? 'PWD' : /^\$\{?(\w+)\}?$/.exec(part.text)?.[1]
    return name === 'PWD' ? '.' : (this.#variables.get(name ?? '') ?? part.text)
  }
}

function unwrap(words: string[]): string[] {
  // `command -v NAME` only looks the program up.
  if (!WRAPPER.test(words[0] ?? '') || /^-v$/i.test(words[1] ?? '')) return words
  let wrapper = ''
  const start = words.findIndex((word, index) => {
    if (WRAPPER.test(word)) wrapper = word
    return word !== wrapper && !WRAPPER_OPTION.test(word) && !TAKES_VALUE.test(`${wrapper} ${words[index - 1]}`)
  })
  return start < 0 ? words : words.slice(start)
}
