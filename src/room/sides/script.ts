import { existsSync } from 'node:fs'
import { basename, resolve } from 'node:path'
import { QualityLoopError } from '../../base/error.ts'
import { isInterpreter } from '../../base/interpreters.ts'
import { findProgram, interpreterOf } from './runtime.ts'

const SCRIPT = /^(?!-)[^\s:]+\.(?:[cm]?[jt]s|py|rb|pl|php|jar|sh)$/
/** After one of these, a word is code, a module's argument, or a path from elsewhere. */
const NO_SCRIPT_FOLLOWS = /^(?:-[cemp]|--eval|--print|--cwd)\b/

/** An interpreter starts without its script, and every call would then look like a crash of the product. */
export function checkScript(setting: string, [program = '', ...args]: string[], cwd: string): void {
  const word = args.find((arg) => SCRIPT.test(arg) || NO_SCRIPT_FOLLOWS.test(arg))
  if (!isInterpreter(basename(program)) || !word || !SCRIPT.test(word) || existsSync(resolve(cwd, word))) return
  throw new QualityLoopError(
    'missing-program',
    `${setting}: there is no ${word}. Mend the path or, if a build makes it, set product.build.`,
  )
}

/** A script that the system cannot start would look like a product whose every call fails. */
export async function checkInterpreter(setting: string, program: string, bins: string[], cwd: string): Promise<void> {
  const named = await interpreterOf(program)
  // After `env`, an option or a variable may come first.
  if (!named || /^-|=/.test(named) || (await findProgram(named, bins, cwd))) return
  const cause = named.endsWith('\r')
    ? 'has Windows line ends, so its #! line names no program. Save it with LF.'
    : `needs ${named}, which was not found. Install it or, if a virtual environment has moved, make that again.`
  throw new QualityLoopError('missing-program', `${setting}: ${program} ${cause}`)
}
