#!/usr/bin/env node
import { readFileSync } from 'node:fs'
import { Command } from 'commander'
import { keepCompiledCode } from '../base/compile-cache.ts'
import { QualityLoopError } from '../base/error.ts'
import { packageFile } from '../base/paths.ts'
import { addCommands } from './commands.ts'

keepCompiledCode()

const { version, description } = JSON.parse(readFileSync(packageFile('package.json'), 'utf8')) as Record<string, string>

const program = new Command('quality-loop')
  .description(description ?? '')
  .version(version ?? '')
  .showHelpAfterError('Add --help to see what it takes.')
addCommands(program)

try {
  await program.parseAsync()
} catch (error) {
  console.error(error instanceof QualityLoopError ? error.message : error)
  process.exitCode = 1
}
