import { posix } from 'node:path'
import { isInterpreter, isSourcing, runnerWords } from '../../base/interpreters.ts'
import { programOf, readShell, type Invocation } from '../../record/commands.ts'
import type { RoomRecord, Step } from '../../record/schema.ts'
import type { Surface } from '../surface.ts'

/** One use of the product: a command, a skill's script or an MCP tool. */
export interface Call {
  step: Step
  /** The command, the script's file name, or the MCP tool's own name. */
  program: string
  /** With its subcommand, such as `notes add`. */
  name: string
  args: string[]
  /** The whole call as it was typed, to tell a repeat from a new attempt. */
  spelling: string
  /** The script's path in the project. */
  source?: string
  /** Nothing else in the step can have printed the output or set the status. */
  alone: boolean
  /** Another program in the step may have printed an error without its own name. */
  crowded: boolean
  asksForHelp: boolean
}

const SILENT = /^(?:cd|export|mkdir|)$/
/** These start each complaint with their own name. */
const NAMES_ITSELF =
  /^(?:echo|printf|true|false|test|\[|set|pwd|sleep|cat|head|tail|tee|wc|sort|uniq|cut|tr|grep|sed|awk|jq|ls|find|cp|mv|rm|touch|chmod|diff|which)$/

export async function productCalls({ steps, given }: RoomRecord, surface: Surface): Promise<Call[]> {
  const calls: Call[] = []
  for (const step of steps) {
    if (step.kind === 'mcp') {
      const program = step.tool.replace(/^.*\//, '')
      calls.push({
        step,
        program,
        name: program,
        args: [],
        spelling: JSON.stringify(step.input),
        alone: true,
        crowded: false,
        asksForHelp: false,
      })
    }
    if (step.kind !== 'shell') continue
    const invocations = (await readShell(step.target)).invocations.filter((each) => !SILENT.test(programOf(each)))
    const ofProduct = (each: Invocation): ReturnType<typeof skillScript> =>
      given.cli.includes(programOf(each)) ? { words: each.words } : skillScript(each, surface)
    const crowded = invocations.some((each) => !ofProduct(each) && !NAMES_ITSELF.test(programOf(each)))
    for (const found of invocations.flatMap((each) => ofProduct(each) ?? [])) {
      const [path = '', ...args] = found.words
      const program = posix.basename(path)
      const name = /^[a-z][a-z-]*$/.test(args[0] ?? '') ? `${program} ${args[0]}` : program
      const asksForHelp = args[0] === 'help' || args.some((arg) => arg === '--help') || args.at(-1) === '-h'
      calls.push({
        step,
        program,
        name,
        args,
        spelling: found.words.join(' '),
        source: found.source,
        alone: invocations.length === 1,
        crowded,
        asksForHelp,
      })
    }
  }
  return calls
}

function skillScript(invocation: Invocation, surface: Surface): { words: string[]; source?: string } | undefined {
  const { words, cwd } = invocation
  const name = programOf(invocation)
  const runsAnother = isInterpreter(name) || isSourcing(name) || runnerWords(name, words.slice(1)) > 0
  const start = runsAnother ? words.findIndex((word, at) => at > 0 && /\.\w+$/.test(word)) : 0
  const typed = words[start]
  if (!typed || (start === 0 && !typed.includes('/'))) return undefined
  const path = posix.resolve('/', cwd, typed)
  // An earlier step may have gone into the skill's folder.
  const file = surface.files.find(
    ({ ending }) => path.endsWith(ending) || (typed.includes('/') && ending.endsWith(path)),
  )
  return file && { words: words.slice(start), source: file.source }
}
