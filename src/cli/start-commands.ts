// The words of the commands that get a project started.
import { Option, type Command } from 'commander'
import type { Config } from '../config/resolve.ts'
import { positive } from './arguments.ts'

export function addStartCommands(program: Command, config: () => Promise<Config & { file: string }>): void {
  program
    .command('init')
    .description('find the product, and write the config and a first scenario')
    .addOption(
      new Option(
        '--agent <name>',
        'for rooms and reviews (default: claude, or codex if only that is installed)',
      ).choices(['claude', 'codex', 'builtin']),
    )
    .option('--skill', 'add a skill that teaches your coding agent to use quality-loop')
    .option('--no-skill', 'do not offer that skill')
    .option('--suggest', 'have an agent draft scenarios from the product; this spends money')
    .option('--budget <dollars>', 'where --suggest stops', positive, 1)
    .option('-y, --yes', 'ask no questions')
    .option('--json', 'print what was done, and what is left, as JSON')
    .action(async (_flags, command: Command) => (await import('./init.ts')).init(command.optsWithGlobals(), config))

  program
    .command('check')
    .description('see that a run would work, and what it would cost; this is free')
    .option('--json', 'print the result as JSON')
    .action(async (flags) => (await import('./check.ts')).check(config(), flags))

  program
    .command('import')
    .description('turn "claude plugin eval" cases and evals.json files into scenarios')
    .argument('[paths...]', 'files or folders (default: every evals folder)')
    .option('--scaffold', "keep cases' scaffold scripts as setup, which runs outside the sandbox")
    .option('--json', 'print what became of each case as JSON')
    .action(async (paths, flags) => (await import('./import.ts')).importEvals(await config(), paths, flags))
}
