// `npm run docs` writes docs/cli.md by running this file with --update.
import type { Argument, Command, Option } from 'commander'
import { format } from 'prettier'
import { expect, test } from 'vitest'
import { code, fence, heading, link, markdown, paragraph, table } from '../../src/report/markdown.ts'
import { idleProgram } from './program.ts'

const program = idleProgram()
const help = program.createHelp()
const sentence = (text: string) => `${text[0].toUpperCase()}${text.slice(1)}.`
const argumentRow = (argument: Argument) => [code(argument.name()), help.argumentDescription(argument)]
const optionRow = (option: Option) => [code(option.flags), help.optionDescription(option)]

const sectionOf = (command: Command) => [
  heading(2, command.name()),
  paragraph(sentence(command.description())),
  fence(`npx ${help.commandUsage(command)}`),
  table(['Argument', 'Meaning'], [...command.registeredArguments.map(argumentRow), ...command.options.map(optionRow)]),
]

test('docs/cli.md is what `npm run docs` writes', async () => {
  const page = markdown(
    heading(1, 'Command reference'),
    paragraph(
      'Generated from the commands themselves by ',
      code('npm run docs'),
      '. Each also answers ',
      code('--help'),
      '.',
    ),
    table(
      ['Command', 'What it does'],
      program.commands.map((each) => [link('', each.name(), `#${each.name()}`), each.description()]),
    ),
    table(['With any command', 'Meaning'], program.options.map(optionRow)),
    program.commands.map(sectionOf),
  )
  await expect(await format(page, { parser: 'markdown' })).toMatchFileSnapshot('../../docs/cli.md')
})
