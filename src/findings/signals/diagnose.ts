// Whose fault a failed call is, and where to mend it.
import { oneLine } from '../../base/text.ts'
import type { Call } from './calls.ts'
import type { Episode } from './failures.ts'
import { lineWith, placeOfCall, placeOfCode } from './places.ts'
import { excerpt, idOf, wholeWord, type Reading, type Signal } from './signal.ts'

type Cause = Pick<Signal, 'id' | 'kind' | 'title' | 'where'> & Partial<Signal>

const LOOKUP = /(?:^|[ _-])(?:show|get|list|ls|status|find|info|describe|exists|search|view|inspect)(?:$|[ _-])/
/** What the MCP SDKs put before a tool's own complaint. */
const SDK_PREAMBLE =
  /^(?:(?:MCP error -?\d+|Input validation error|(?:Invalid arguments for|Error executing) tool [\w.-]+): )+/

/** Undefined when the failure is only an answer: one that the room asked for, or that the surface says to expect. */
export function diagnose(episode: Episode, reading: Reading): Cause | undefined {
  const { call, complaint } = episode
  const said = gistOf(excerpt(call.step.output, complaint.pattern), reading)
  switch (complaint.about) {
    case 'machine':
      return {
        id: idOf('machine', complaint.word),
        kind: 'harness',
        title: `The room's machine failed \`${call.name}\`: ${complaint.word}`,
        where: 'sandbox.limits',
      }
    case 'crash':
      return {
        id: idOf('crash', call.name),
        severity: 'high',
        kind: 'product',
        title: `\`${call.name}\` crashes: ${said}`,
        where: placeOfCode(call, reading),
      }
    case 'missing':
      return missingArgument(call, complaint.word, reading)
    case 'other':
      if (looksBeforeMaking(episode)) return undefined
      return (
        missingStep(episode, reading) ??
        (isForetold(episode, said, reading) ? undefined : failedCall(episode, said, reading))
      )
    default:
      return unknownWord(episode, reading)
  }
}

/** A title has little space, and must read the same in every room. */
function gistOf(line: string, { record: { given } }: Reading): string {
  const local = line.replaceAll(`${given.work}/`, '').replaceAll(`${given.home}/`, '~/')
  return oneLine(local.replace(SDK_PREAMBLE, ''), 80)
}

function unknownWord({ call, complaint: { about, word }, recovery }: Episode, reading: Reading): Cause {
  const id = idOf('unknown', about, word)
  const owner = about === 'tool' ? 'the server' : `\`${about === 'command' ? call.program : call.name}\``
  const lacks = about === 'value' ? `${owner} does not accept` : `${owner} does not have`
  const taught =
    lineWith(about === 'command' ? `${call.program} ${word}` : word, reading, call) ?? describedWith(word, reading)
  const confirm = `No call uses \`${word}\`, or ${owner} accepts it.`
  if (taught) {
    const teacher = taught.startsWith('mcp:')
      ? "A tool's description"
      : taught.includes('SKILL.md')
        ? 'The skill'
        : 'The manual'
    return {
      id,
      kind: 'skill gap',
      title: `${teacher} teaches the ${about} \`${word}\`, which ${lacks}`,
      where: taught,
      confirm,
    }
  }
  const title = `The agent guessed the ${about} \`${word}\`, which ${lacks}`
  return {
    id,
    kind: 'skill gap',
    severity: recovery ? 'low' : 'medium',
    title,
    where: placeOfCall(call, reading),
    confirm,
  }
}

function describedWith(word: string, { record }: Reading): string | undefined {
  const pattern = wholeWord(word)
  const tool = record.given.mcp.find(({ description, inputSchema }) =>
    pattern.test(`${description} ${JSON.stringify(inputSchema)}`),
  )
  return tool && `mcp:${tool.server}/${tool.name}`
}

function missingArgument(call: Call, word: string, reading: Reading): Cause {
  return {
    id: idOf('missing-argument', word),
    kind: 'skill gap',
    title: `The agent did not know that \`${call.name}\` needs \`${word}\``,
    where: placeOfCall(call, reading),
  }
}

/** It asked whether a thing is there, was told that it is not, and then made it. */
function looksBeforeMaking({ call, recovery, between }: Episode): boolean {
  if (!LOOKUP.test(call.name) || recovery?.spelling !== call.spelling) return false
  const given = call.step.kind === 'mcp' ? Object.values(call.step.input).map(String) : call.args.slice(1)
  return given
    .map(wholeWord)
    .some((thing) => thing.test(call.step.output) && between.some(({ spelling }) => thing.test(spelling)))
}

/** The very same call worked once another had been made. */
function missingStep({ call, recovery, between }: Episode, reading: Reading): Cause | undefined {
  const first = between.find(({ name }) => call.step.output.includes(name)) ?? between.at(-1)
  if (!first || !recovery || recovery.spelling !== call.spelling) return undefined
  return {
    id: idOf('missing-step', first.name),
    kind: 'skill gap',
    title: `The agent did not know that \`${first.name}\` must come before \`${call.name}\``,
    where: placeOfCall(call, reading),
  }
}

/** A checker that finds something exits with 1, and a good manual says so. */
function isForetold({ call: { step }, retries }: Episode, said: string, { surface }: Reading): boolean {
  const status = new RegExp(`\\bexit(?:s|ed)?\\b[^.]{0,24}\\b(?:${step.exit ?? 1}|non-?zero)\\b`, 'i')
  const reports = !/^\W*(?:\S+: )?(?:error|fatal)/i.test(said)
  const quoted = (line: string): boolean =>
    [...line.matchAll(/[`"]([^`"]{12,})[`"]/g)].some(([, words = '']) => said.includes(words))
  const [line] = surface.search(
    (text) =>
      (reports && step.kind === 'shell' && status.test(text)) ||
      (retries.length === 0 && quoted(text) && /\b(?:if|when)\b/i.test(text)),
  )
  return line !== undefined
}

function failedCall({ call, recovery, retries }: Episode, said: string, reading: Reading): Cause {
  const common = { id: idOf('failed-call', call.name), title: `\`${call.name}\` failed${said && `: ${said}`}` }
  // If another way of calling it worked, the product can do the job and the teaching fell short.
  if (recovery && recovery.spelling !== call.spelling)
    return { ...common, kind: 'skill gap', where: placeOfCall(call, reading) }
  const severity = recovery ? 'low' : retries.length > 0 ? 'high' : 'medium'
  return { ...common, severity, kind: 'product', where: placeOfCode(call, reading) }
}
