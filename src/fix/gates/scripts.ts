import { posix } from 'node:path'
import { parse } from 'shell-quote'
import { z } from 'zod'

/** What a gate's command really runs. Freezing the command alone would leave all of this open to a rewrite. */
export interface GateScripts {
  /** The command, followed by the package scripts and shell scripts that it reaches. */
  text: string
  /** The project's files that it runs as checks, and not as the product. */
  files: string[]
}

const manifestSchema = z.looseObject({ scripts: z.record(z.string(), z.string()).optional() })
const INTERPRETER = /^(?:node|tsx|bun|(?:ba|z|da)?sh|python[\d.]*|ruby|perl|env|exec|npx|-.*|\w+=.*)$/
const PACKAGE_MANAGER = /^(?:npm|pnpm|yarn|bun|npm-run-all|run-[sp])$/
const CHECKER = /(?:^|[/._-])(?:tests?|spec|checks?|lint|verify|validate|gate|ci|scripts)(?:$|[/._-])/i
const RECIPES: Record<string, string[]> = { make: ['Makefile', 'makefile', 'GNUmakefile'], just: ['justfile'] }

export function parseManifest(text: string | undefined): z.infer<typeof manifestSchema> | undefined {
  try {
    return manifestSchema.parse(JSON.parse(text ?? ''))
  } catch {
    return undefined
  }
}

/** `read` gives a file of the project, by its path from the gate's folder. */
export async function followGate(
  command: string,
  read: (path: string) => Promise<string | undefined>,
): Promise<GateScripts> {
  const scripts = new Map(Object.entries(parseManifest(await read('package.json'))?.scripts ?? {}))
  const texts = new Set([command])
  const files = new Set<string>()
  for (const text of texts) {
    for (const words of simpleCommands(text)) {
      if (words.some((word) => PACKAGE_MANAGER.test(word))) {
        const names = words.flatMap((word) => [`pre${word}`, word, `post${word}`])
        for (const script of names.flatMap((name) => scripts.get(name) ?? [])) texts.add(script)
      }
      const program = posix.normalize(words.find((word) => !INTERPRETER.test(word)) ?? '')
      for (const path of Object.hasOwn(RECIPES, program) ? (RECIPES[program] ?? []) : [program]) {
        const content = path !== program || CHECKER.test(path) ? await read(path) : undefined
        if (content === undefined) continue
        files.add(path)
        if (!/\.(?:[cm]?[jt]s|py|rb|pl)$/.test(path)) texts.add(content)
      }
    }
  }
  return { text: [...texts].join('\n'), files: [...files] }
}

function simpleCommands(text: string): string[][] {
  const commands: string[][] = []
  // Variables say nothing about which files run, and some of their forms are more than the parser takes.
  for (const line of text.replaceAll('$', '').split('\n')) {
    commands.push([])
    for (const word of parse(line)) {
      if (typeof word === 'string') commands.at(-1)?.push(word.replace(/^@/, ''))
      else if ('op' in word && word.op !== 'glob') commands.push([])
    }
  }
  return commands
}
