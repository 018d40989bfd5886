// The words of `fix` and `resume`.
import { Option, type Command } from 'commander'
import { positive, whole } from './arguments.ts'

function another(text: string, earlier: string[] = []): string[] {
  return [...earlier, text]
}

function withSharedOptions(command: Command): Command {
  return command
    .option('--setup <command>', 'installs dependencies, in the sandbox')
    .option('--max-iterations <n>', 'builders to start in all (default: 3 a step, and at least 10)', whole(1, 10_000))
    .option('--budget <dollars>', 'for every agent and room together (default: 10)', positive)
    .option('--minutes <n>', 'for the whole run (default: 120)', positive)
    .option('--protect <glob>', 'paths that may not change; repeatable', another)
    .option('--allow <glob>', 'tests or gate settings that the task may change or remove; repeatable', another)
    .option('--network <host>', 'a host that the sandbox may reach; repeatable', another)
    .option('--path <folder>', 'a folder to show in the sandbox, read-only; repeatable', another)
    .option('--agent <name>', 'claude, codex or builtin, for every role')
    .option('--model <name>', 'for every role')
    .option('--role <role=agent:model>', 'for one of recon, planner, builder and verifier; repeatable', another)
    .option('--auto', 'do not ask between iterations')
    .option('--json', 'print the result as JSON, and progress to stderr')
}

export function addFixCommands(program: Command): void {
  const fix = program
    .command('fix')
    .description('fix findings, or do a task, on a new branch; this spends money')
    .argument('[ids...]', 'the findings to fix (default: all that are open)')
    .option('--task <file>', 'do this task instead')
    .option('--gate <command>', 'a shell command that must pass; repeatable (default: found by an agent)', another)
    .option('--steps <n>', 'plan exactly this many steps', whole(1, 250))
    .addOption(
      new Option('--granularity <n>', 'from 0 (one step) to 16 (160 to 250)')
        .argParser(whole(0, 16))
        .conflicts('steps'),
    )
    .option('--mode <mode>', 'general, security, performance, reliability, data or architecture')
    .option('--context <policy>', 'balanced, skeletons, cache, minimal or log')
    .option('--seed <folder>', 'in an empty folder, start from a copy of this one')
    .option('--name <name>', 'for the run and its branch')
    .option('--dry-run', 'show the plan, gates and protections, and change nothing')
    .addOption(new Option('--validate', 'check the set-up, and call no agent').conflicts('dryRun'))
  withSharedOptions(fix).action(async (ids: string[], _options, command: Command) =>
    (await import('./fix.ts')).fix(ids, command.optsWithGlobals()),
  )

  const resume = program
    .command('resume')
    .description('continue a fix run; this spends money')
    .argument('[name]', 'default: pick one')
  withSharedOptions(resume).action(async (name: string | undefined, options) =>
    (await import('./resume.ts')).resume(name, options),
  )
}
