import { posix } from 'node:path'
import { z } from 'zod'
import { isInterpreter, isSourcing, runnerWords } from '../../base/interpreters.ts'
import { programOf, readShell } from '../../record/commands.ts'

/** What a gate's command really runs. Freezing the command alone would leave all of this open to a rewrite. */
export interface GateScripts {
  /** The command, followed by the package scripts and shell scripts that it reaches. */
  text: string
  /** The project's files that it runs as checks, and not as the product. */
  files: string[]
  /** Each program, module or file that it starts or sources, as it is spelt. */
  started: string[]
  /** The file that is the whole gate, whatever its name. It is a check, unless the task is to mend it. */
  sole?: string
}

const manifestSchema = z.looseObject({ scripts: z.record(z.string(), z.string()).optional() })
const PACKAGE_MANAGER = /^(?:npm|pnpm|yarn|bun|npm-run-all|run-[sp])$/
const CHECKER = /(?:^|[/._-])(?:tests?|spec|checks?|lint|verify|validate|gate|ci|scripts)(?:$|[/._-])/i
const PRELOAD = /^(?:-r|--require|--import)$/
const PARSE_ONLY = /^(?:--check|-[cn])$/
const RECIPES = new Map([
  ['make', ['Makefile', 'makefile', 'GNUmakefile']],
  ['just', ['justfile']],
])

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
  let scripts: Map<string, string> | undefined
  const texts = new Set([command])
  const files = new Set<string>()
  const started: string[] = []
  const programs: (string | undefined)[] = []
  for (const text of texts) {
    for (const call of (await readShell(text)).invocations) {
      if (PACKAGE_MANAGER.test(programOf(call))) {
        scripts ??= new Map(Object.entries(parseManifest(await read('package.json'))?.scripts ?? {}))
        const names = call.words.flatMap((word) => [`pre${word}`, word, `post${word}`])
        for (const script of names.flatMap((name) => scripts?.get(name) ?? [])) texts.add(script)
      }
      const operands = call.words
        .slice(runnerWords(programOf(call), call.words.slice(1)))
        .filter((word) => !isInterpreter(word) && !word.startsWith('-'))
      const program = posix.join(call.cwd, operands[0] ?? '')
      const isSourced = isSourcing(call.words[0] ?? '')
      const preloaded = call.words.filter((_, nth) => PRELOAD.test(call.words[nth - 1] ?? ''))
      const modules = call.words.includes('-m') ? [program.replaceAll('.', '/')] : []
      const main = operands.find((word) => !preloaded.includes(word))
      const own = [...preloaded, (isSourced ? call.words[1] : main) ?? '']
      started.push(...modules, ...own.map((word) => (word.startsWith('/') ? word : posix.join(call.cwd, word))))
      // A file that is given arguments, or only parsed, is more likely the product.
      const isBare =
        program.endsWith(posix.basename(call.words.at(-1) ?? '')) && !call.words.some((word) => PARSE_ONLY.test(word))
      if (!PACKAGE_MANAGER.test(programOf(call)) && programOf(call) !== 'cd')
        programs.push(isBare ? program : undefined)
      for (const path of RECIPES.get(program) ?? (CHECKER.test(program) ? [program] : [])) {
        const content = await read(path)
        if (content === undefined) continue
        files.add(path)
        if (!/\.(?:[cm]?[jt]s|py|rb|pl|php|lua|jar|java)$/.test(path)) texts.add(content.replace(/^\t@/gm, '\t'))
      }
    }
  }
  return {
    text: [...texts].join('\n'),
    files: [...files],
    started,
    sole: programs.length === 1 ? programs[0] : undefined,
  }
}
