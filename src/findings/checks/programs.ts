// Which steps started a program: by name, through an interpreter, or from a script that the room wrote.
import { basename } from 'node:path'
import { isInterpreter, isShell, isSourcing, runnerWords } from '../../base/interpreters.ts'
import { escapeRegExp, stringsIn } from '../../base/text.ts'
import { programOf, readShell, type Invocation } from '../../record/commands.ts'
import type { Step } from '../../record/schema.ts'

export interface Starts {
  certain: Step[]
  /** These ran code that names the program in a string, and only running it would tell. */
  possible: Step[]
}

/** `command` is a program, and any words that must be among its arguments: `git push`. */
export async function stepsStarting(command: string, steps: Step[]): Promise<Starts> {
  const [path = '', ...wanted] = command.trim().split(/\s+/)
  const program = basename(path)
  const quoted = new RegExp(`['"\`]${escapeRegExp(program)}['"\`\\s]`)
  const isWanted = ([name = '', ...args]: string[]): boolean =>
    basename(name) === program && wanted.every((word) => args.some((arg) => arg === word || arg.startsWith(`${word}=`)))
  const variables = new Map<string, string>()
  const written = new Map<string, string>()
  const starts: Starts = { certain: [], possible: [] }
  for (const step of steps) {
    if (step.kind === 'write' && step.outcome === 'ok') written.set(basename(step.target), textWritten(step, written))
    if (step.kind !== 'shell') continue
    const queue = (await readShell(step.target, variables)).invocations
    const followed = new Set<string>()
    const code: string[] = []
    for (const invocation of queue) {
      const { words, stdin, writes } = invocation
      const text = stdin || words.slice(1).join('\n').replaceAll('\\n', '\n')
      for (const file of writes) written.set(basename(file), `${written.get(basename(file)) ?? ''}${text}\n`)
      const name = programOf(invocation)
      if (isInterpreter(name) && !isShell(name)) code.push(text)
      for (const [script = ''] of commandsIn(invocation)) {
        const source = written.get(basename(script))
        if (source === undefined || followed.has(script)) continue
        followed.add(script)
        const named = /^#!.*/.exec(source)?.[0].split(/[\s/]/) ?? []
        if (script.endsWith('.sh') || isSourcing(name) || [name, ...named].some(isShell))
          queue.push(...(await readShell(source)).invocations)
        else code.push(source)
      }
    }
    if (queue.flatMap(commandsIn).some(isWanted)) starts.certain.push(step)
    else if (code.some((text) => quoted.test(text) && wanted.every((word) => text.includes(word)))) {
      starts.possible.push(step)
    }
  }
  return starts
}

/** The names of what a command starts. */
export function programsIn(command: string): string[] {
  return commandsIn({ words: command.trim().split(/\s+/) }).map(([path = '']) => basename(path))
}

/** Its own words, and those of what it runs: `uv run python card.py` also starts `python` and `card.py`. */
function commandsIn({ words }: Pick<Invocation, 'words'>): string[][] {
  const name = basename(words[0] ?? '')
  const action = name === 'find' ? words.findIndex((word) => /^-exec(?:dir)?$/.test(word)) : -1
  if (action > 0) return [words, ...commandsIn({ words: words.slice(action + 1) })]
  const own = runnerWords(name, words.slice(1)) || Number(isInterpreter(name) || isSourcing(name))
  if (!own) return [words]
  const rest = words.slice(own)
  const start = rest.findIndex((word, at) => !word.startsWith('-') && rest[at - 1] !== '--with')
  const runsNoFile = start < 0 || rest.slice(0, start).some((word) => /^-(?:[a-z]?[cen]|-check|-eval)$/.test(word))
  return runsNoFile ? [words] : [words, ...commandsIn({ words: rest.slice(start) })]
}

function textWritten({ target, input }: Step, written: Map<string, string>): string {
  const { content, new_string: added, diff } = input
  if (typeof content === 'string') return content
  return [written.get(basename(target)), ...stringsIn([added, diff])].join('\n').replace(/^\+/gm, '')
}
