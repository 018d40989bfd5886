// Programs, files and tools that the room was told of, or counted on, and did not find.
import { posix } from 'node:path'
import type { Step } from '../../record/schema.ts'
import { isExcused } from './failures.ts'
import { lineWith, mainPlace } from './places.ts'
import { idOf, quoteCall, quoteOutput, type Reading, type Signal } from './signal.ts'

const NO_PROGRAM = /(?<![\w.-])([\w.-]{1,60}): (?:command )?not found$/m
const NO_FILE = /no such file|does not exist|cannot find module|can't open file/i
const NO_TOOL = /no such tool|unknown (?:tool|skill)|unsupported call|unavailable tool/i

export function absenceSignals(reading: Reading): Signal[] {
  const { record } = reading
  return record.steps
    .filter((step) => (step.outcome === 'error' || step.outcome === 'invalid') && step.kind !== 'mcp')
    .flatMap(
      (step) =>
        absentFile(step, reading) ??
        (isExcused(step, record) ? [] : (absentProgram(step, reading) ?? absentTool(step, reading) ?? [])),
    )
}

/** Only a file that the surface points to as its own: looking for any other is exploring. */
function absentFile(step: Step, reading: Reading): Signal | undefined {
  if (!NO_FILE.test(step.output)) return undefined
  for (const { path, name } of reading.record.given.skills) {
    const [, rest] = step.target.split(`/${posix.basename(path)}/`).slice(-2)
    const file = /^[\w./-]*\w/.exec(rest ?? '')?.[0]
    if (
      !file ||
      reading.surface.files.some(({ ending, skill }) => skill === name && `${ending}/`.includes(`/${file}/`))
    )
      continue
    const where = lineWith(file, reading)
    if (!where) continue
    return {
      ...absence(step, NO_FILE, where),
      id: idOf('missing-file', file),
      title: `The skill points to ${file}, which it does not hold`,
      confirm: `${file} is in the skill's folder, or the skill no longer names it.`,
    }
  }
  return undefined
}

function absentProgram(step: Step, reading: Reading): Signal | undefined {
  const program = step.kind === 'shell' ? NO_PROGRAM.exec(step.output)?.[1] : undefined
  const [line] = program
    ? reading.surface.search(
        (text) => text.trim().startsWith(`${program} `) || text.includes(`\`${program} `),
        reading.opened,
      )
    : []
  if (!program || !line) return undefined
  return {
    ...absence(step, NO_PROGRAM, line.where),
    id: idOf('unknown-program', program),
    title: `The agent was told to run \`${program}\`, which is not installed`,
    confirm: `No step ends with "${program}: command not found".`,
    detail: 'If users do have this program, give it to the room with `room.paths`.',
  }
}

function absentTool(step: Step, reading: Reading): Signal | undefined {
  if (!NO_TOOL.test(step.output) || step.kind === 'shell') return undefined
  const name = step.kind === 'skill' ? step.target : step.tool
  const taught = lineWith(name, reading)
  return {
    ...absence(step, NO_TOOL, taught ?? mainPlace(reading)),
    ...(!taught && { severity: 'low', kind: 'out of scope' }),
    id: idOf('unknown-tool', name),
    title: `The agent ${taught ? 'was told to use' : 'guessed at'} \`${name}\`, which does not exist`,
    confirm: `No room calls \`${name}\`.`,
  }
}

function absence(step: Step, pattern: RegExp, where: string): Pick<Signal, 'severity' | 'kind' | 'evidence' | 'where'> {
  return { severity: 'medium', kind: 'skill gap', evidence: [...quoteCall(step), ...quoteOutput(step, pattern)], where }
}
