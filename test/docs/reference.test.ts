// `npm run docs` writes docs/cli.md by running this file with --update.
import type { Argument, Command, Option } from 'commander'
import { format } from 'prettier'
import { expect, test } from 'vitest'
import { code, heading, link, markdown, paragraph, table } from '../../src/report/markdown.ts'
import { idleProgram } from './program.ts'

const program = idleProgram()
const help = program.createHelp()
const sentence = (text: string) => `${text[0].toUpperCase()}${text.slice(1)}.`
const argumentRow = (argument: Argument) => [code(argument.name()), help.argumentDescription(argument)]
const optionRow = (option: Option) => [code(option.flags), help.optionDescription(option)]

/** A command that takes several options of an earlier one, word for word, points to them. */
function sectionOf(command: Command, index: number) {
  const sharedWith = (other: Command) =>
    command.options.filter((own) =>
      other.options.some(({ flags, description }) => flags === own.flags && description === own.description),
    )
  const earlier = program.commands.slice(0, index).find((other) => sharedWith(other).length > 2)
  const shared = earlier ? sharedWith(earlier) : []
  const options = command.options.filter((option) => !shared.includes(option))
  const pointer = earlier
    ? [
        ' As for ',
        link('', earlier.name(), `#${earlier.name()}`),
        ', it takes ',
        ...shared.flatMap(({ long = '' }, at) => [code(long), at < shared.length - 1 ? ', ' : '.']),
      ]
    : []
  return [
    heading(2, command.name()),
    paragraph(code(help.commandUsage(command))),
    paragraph(sentence(command.description()), ...pointer),
    table(['Argument', 'Meaning'], [...command.registeredArguments.map(argumentRow), ...options.map(optionRow)]),
  ]
}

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
    table(['With any command', 'Meaning'], program.options.map(optionRow)),
    program.commands.map(sectionOf),
  )
  await expect(await format(page, { parser: 'markdown' })).toMatchFileSnapshot('../../docs/cli.md')
})
