import { Command } from 'commander'
import { addCommands } from '../../src/cli/commands.ts'

/** The real command line, which throws where it would exit and runs no command. */
export function idleProgram() {
  const program = new Command('quality-loop')
    .version('0')
    .exitOverride()
    .configureOutput({ writeOut() {}, writeErr() {} })
  addCommands(program)
  for (const command of program.commands) command.action(() => {})
  return program
}
