// Every command's words. Each one's code is imported only when it runs, so that --help stays quick.
import { Option, type Command } from 'commander'
import type { Config } from '../config/resolve.ts'
import { whole } from './arguments.ts'
import { addFindingsCommands } from './findings-commands.ts'
import { addFixCommands } from './fix-commands.ts'
import { addStartCommands } from './start-commands.ts'

export function addCommands(program: Command): void {
  program.option('-c, --config <file>', 'the Vitest config that holds qualityLoop()')
  const config = async (): Promise<Config & { file: string }> =>
    (await import('../vitest/load-config.ts')).loadConfig(process.cwd(), program.opts()['config'])

  addStartCommands(program, config)

  program
    .command('run')
    .description('measure the scenarios once; this spends money')
    .argument('[filters...]', 'only scenarios whose path holds one of these')
    .option('--tag <tags...>', 'only scenarios with one of these tags')
    .option('--confirm', 'run as many rooms as it takes to settle the findings that were not seen')
    .option('--reuse', 'skip rooms whose inputs are unchanged')
    .option('--json', 'print findings.json for this run')
    .addOption(
      new Option('--manual <name>', "take the agent's place in one room, which is then reviewed").conflicts([
        'tag',
        'confirm',
        'reuse',
        'json',
      ]),
    )
    .action(async (filters, flags) =>
      flags.manual === undefined
        ? (await import('./run.ts')).run(await config(), filters, flags)
        : (await import('./manual.ts')).manual(await config(), flags.manual),
    )

  program
    .command('status')
    .description('list running and past runs, or stop one')
    .option('--cancel [id]', 'stop that run, or the only one that is going, and wait until it has')
    .option('--limit <runs>', 'how many past runs to list', whole(0, 1_000_000), 10)
    .option('--json', 'print the runs as JSON')
    .action(async (flags) => (await import('./status.ts')).status(config, flags))

  program
    .command('review')
    .description("judge saved records again by today's criteria; no room runs")
    .argument('[filters...]', 'only scenarios whose path holds one of these')
    .option('--run <id>', "that run's records, in place of the latest")
    .option('--json', 'print findings.json for this review')
    .action(async (filters, flags) => (await import('./review.ts')).review(await config(), filters, flags))

  addFindingsCommands(program, config)
  addFixCommands(program)

  program
    .command('calibrate')
    .description('score the operator on saved records with planted faults; this spends money, except with --code')
    .argument('[filters...]', 'only "development" or "held-out" records, or those whose name holds one of these')
    .option('--agent <name>', "this agent, in place of the config's operator")
    .option('--model <name>', "this model, in place of the operator's")
    .addOption(new Option('--code', 'score code alone, as with operator: false').conflicts(['agent', 'model']))
    .option('--budget <dollars>', 'the most to spend')
    .option('--concurrency <reviews>', 'how many reviews run at once')
    .option('--json', 'print the figures and every finding as JSON')
    .action(async (filters, flags) => (await import('./calibrate.ts')).calibrate(config, filters, flags))

  program
    .command('restore')
    .description('put back the files that an interrupted run left swapped')
    .option('--json', 'print what was done as JSON')
    .action(async (flags) => (await import('./restore.ts')).restore(flags))
}
