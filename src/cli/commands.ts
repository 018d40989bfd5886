// Every command's words. Each one's code is imported only when it runs, so that --help stays quick.
import type { Command } from 'commander'

export function addCommands(program: Command): void {
  program.option('-c, --config <file>', 'the Vitest config that holds qualityLoop()')
}
