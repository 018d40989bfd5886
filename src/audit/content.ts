// Finds the lines of a tool's output in files. The output is the small side, so it is the one that is indexed.
import { basename } from 'node:path'
import { setImmediate as breathe } from 'node:timers/promises'
import { textOf } from '../base/disk.ts'

/** The lines that a file shares with some output. */
export interface Overlap {
  file: string
  lines: string[]
  /** The length of the file's whole text. */
  size: number
}

// What tools put before a line: `12→`, `12<tab>`, `path:12:`, `path-12-`, `path:` and a diff's mark.
const PREFIXES = [/^\d+(?:[→\t-]| {2})/, /^[^:]{1,300}:\d+:/, /^\S{1,300}-\d+-/, /^[^:]{1,300}:/, /^[+<>-]/]
// Node prints the line that threw, between its place and a caret. Python prints it under its place.
const TRACE_EXCERPT = /^(?:file:\/\/)?\/.*:\d+\n.*\n *\^+$|^ *File ".*", line \d+.*\n.*$/gm
const LICENCE_FILE = /^(?:licen[cs]e|copying|notice|code_of_conduct)|(?:-lock\.\w+|\.lock)$/i
const FILES_BETWEEN_BREATHS = 500
const SPACE = 32

/** How many characters make the end of a line. */
export const END = 16

export function withoutTraces(output: string): string {
  return output.replace(TRACE_EXCERPT, '')
}

/** The lines of an output that hold words. */
export function printedLines(output: string, shortest: number): string[] {
  return [output, ...jsonTexts(output)]
    .flatMap((text) => text.split('\n'))
    .map((line) => line.trim())
    .filter((line) => line.length >= shortest && /\p{L}{2}/u.test(line))
}

/** A printed line as it may stand in the file that it came from. */
export function formsOf(line: string): string[] {
  return [line, ...PREFIXES.map((prefix) => line.replace(prefix, '').trimStart())]
}

export function linesOf(output: string, shortest: number): string[] {
  return printedLines(output, shortest)
    .flatMap(formsOf)
    .filter((line) => line.length >= shortest)
}

/** Whether so many characters of a file are more than chance would give. */
export function isTelling(characters: number, { size }: Overlap): boolean {
  return characters >= Math.min(40, size / 2)
}

/** The files that hold any of `lines` as a whole line. The caller may take lines out as it goes. */
export async function* overlaps(files: Iterable<string>, lines: Set<string>): AsyncGenerator<Overlap> {
  const pick = (text: string): string[] =>
    text
      .split('\n')
      .map((line) => line.trim())
      .filter((line) => lines.has(line))
  yield* scan(files, pick, lines)
}

/** As `overlaps`, for many lines and files. It makes no string of a line whose end is not sought. */
export async function* overlapsByEnd(
  files: Iterable<string>,
  ends: Map<number, unknown>,
  isSought: (line: string, end: number) => boolean,
): AsyncGenerator<Overlap> {
  const pick = (text: string): string[] => {
    const lines: string[] = []
    eachEnd(text, (hash, start, end) => {
      if (!ends.has(hash)) return
      const line = text.slice(start, end).trimStart()
      if (line.length >= END && isSought(line, hash)) lines.push(line)
    })
    return lines
  }
  yield* scan(files, pick, ends)
}

/** Which files have a line with a given end. With it, files that every room is checked against are read once a run. */
export class EndIndex {
  readonly #files = new Map<number, string[]>()

  constructor(files: Iterable<string>) {
    for (const file of files) {
      eachEnd(textOf(file), (hash) => {
        const holders = this.#files.get(hash)
        if (!holders) this.#files.set(hash, [file])
        else if (holders.at(-1) !== file) holders.push(file)
      })
    }
  }

  filesWith(ends: Iterable<number>): Set<string> {
    return new Set([...ends].flatMap((end) => this.#files.get(end) ?? []))
  }
}

function eachEnd(text: string, visit: (hash: number, start: number, end: number) => void): void {
  for (let start = 0, next = 0; start < text.length; start = next) {
    let end = (next = text.indexOf('\n', start) + 1 || text.length)
    while (end > start && text.charCodeAt(end - 1) <= SPACE) end--
    if (end - start >= END) visit(endOf(text, end), start, end)
  }
}

/** A hash of the last `END` characters before `end`. */
export function endOf(text: string, end = text.length): number {
  let hash = 0
  for (let at = end - END; at < end; at++) hash = (Math.imul(hash, 31) + text.charCodeAt(at)) & 0x3fffffff
  return hash
}

async function* scan(
  files: Iterable<string>,
  pick: (text: string) => string[],
  sought: { size: number },
): AsyncGenerator<Overlap> {
  let read = 0
  for (const file of files) {
    if (sought.size === 0) return
    // Other rooms share this thread.
    if (++read % FILES_BETWEEN_BREATHS === 0) await breathe()
    const text = textOf(file)
    const lines = pick(text)
    if (lines.length > 0) yield { file, lines: [...new Set(lines)], size: text.length }
  }
}

/** Licences and lock files read the same everywhere. */
export function isBoilerplate(file: string): boolean {
  return LICENCE_FILE.test(basename(file))
}

/** The strings with line breaks inside JSON, where an MCP tool may have put a file. */
function jsonTexts(output: string): string[] {
  if (!output.includes('\\n')) return []
  const unescaped = output.replace(/\\(.)|"/g, (_, char?: string) =>
    !char || char === 'n' ? '\n' : char === 't' ? '\t' : char,
  )
  return [unescaped]
}
