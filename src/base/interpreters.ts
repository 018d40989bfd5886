// The programs whose job is to run something else. Each takes a name with no folder.

const SHELL = /^(?:ba|da|z|k)?sh$/
const LANGUAGE = /^(?:node|tsx|ts-node|bun|deno|python[\d.]*|ruby|perl|php|lua|java)$/
/** Each with the subcommand that makes it one, if it needs any. */
const RUNNERS = new Map<string, string>([
  ...['uvx', 'bunx'].map((name) => [name, name] as const),
  ...['uv', 'poetry', 'pipx', 'pipenv', 'bun', 'deno'].map((name) => [name, 'run'] as const),
  ...['npm', 'pnpm', 'yarn', 'bundle'].map((name) => [name, 'exec'] as const),
])

export function isShell(name: string): boolean {
  return SHELL.test(name)
}

/** The shell's own words for running a file in itself. */
export function isSourcing(name: string): boolean {
  return name === 'source' || name === '.'
}

/** A program that is given a script, or code. Shells count. */
export function isInterpreter(name: string): boolean {
  return isShell(name) || LANGUAGE.test(name)
}

/** How many words lead up to the command that a runner starts, such as the two of `uv run`. None, for other programs. */
export function runnerWords(name: string, args: string[]): number {
  const verb = RUNNERS.get(name)
  if (!verb) return 0
  if (verb === name) return 1
  const at = args.indexOf(verb)
  return at === 0 || (at > 0 && args[0]!.startsWith('-')) ? at + 2 : 0
}
