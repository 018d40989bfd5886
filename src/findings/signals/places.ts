// Where in the product a signal should be mended.
import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { isInside, portablePath } from '../../base/paths.ts'
import { mainFile, type Skill } from '../usage.ts'
import type { Call } from './calls.ts'
import { wholeWord, type Reading } from './signal.ts'

const FRAME = /File "([^"]+)", line (\d+)|(?:file:\/\/|(?<![^\s('"]))(\/[^\s():]+):(\d+)/g

/** The line of the surface that holds `word`, best of all beside the call that used it. */
export function lineWith(word: string, { surface, opened }: Reading, call?: Call): string | undefined {
  const pattern = wholeWord(word)
  const lines = [...surface.search((line) => pattern.test(line), opened)]
  const beside = (name?: string): string | undefined => lines.find(({ text }) => name && text.includes(name))?.where
  return beside(call?.name) ?? beside(call?.program) ?? lines[0]?.where
}

/** Where the product teaches this call. */
export function placeOfCall(call: Call, reading: Reading): string {
  const shown = (name: string): string | undefined => {
    const pattern = new RegExp(`(?:^\\s*(?:\\$ )?|[\`/])${wholeWord(name).source}`)
    const [line] = reading.surface.search((text) => pattern.test(text), reading.opened)
    return line?.where
  }
  return shown(call.name) ?? shown(call.program) ?? (call.step.kind === 'mcp' ? call.step.tool : mainPlace(reading))
}

/** The code behind a call, as nearly as the record tells. */
export function placeOfCode(call: Call, reading: Reading): string {
  const { output, kind, tool } = call.step
  const frames = [...output.slice(0, 20_000).matchAll(FRAME)]
    .map((match) => ({ path: match[1] ?? match[3] ?? '', line: match[2] ?? match[4] }))
    .filter(({ path }) => !/node_modules|site-packages|^\/usr\/lib|^</.test(path))
  // Python lists the innermost frame last.
  const frame = output.includes('Traceback (most recent') ? frames.at(-1) : frames[0]
  if (frame) return `${inProject(frame.path, reading)}:${frame.line}`
  return call.source ?? (kind === 'mcp' ? tool : `the ${call.program} command`)
}

export function placeOfDescription(skill: Skill, { surface }: Reading): string {
  const [line] = surface.search((text) => text.startsWith('description:'), [mainFile(skill)])
  return line?.where.startsWith(mainFile(skill)) ? line.where : mainFile(skill)
}

/** For a gap that has no line: the file that the room learnt from. */
export function mainPlace({ record, opened }: Reading): string {
  const { skills, docs, mcp, cli } = record.given
  const otherwise = mcp[0] ? `mcp:${mcp[0].server}` : cli[0] ? `the help of ${cli[0]}` : record.scenario.file
  return opened[0] ?? (skills[0] && mainFile(skills[0])) ?? docs[0]?.source ?? otherwise
}

function inProject(path: string, { surface, dir, record }: Reading): string {
  const script = surface.files.find(({ ending }) => path.endsWith(ending))
  if (script) return script.source
  // The record does not name the project's root, but usually lies below it.
  for (let root = dir; root !== dirname(root); root = dirname(root)) {
    if (isInside(path, root) && existsSync(join(root, record.scenario.file))) return portablePath(path, root)
  }
  return path
}
