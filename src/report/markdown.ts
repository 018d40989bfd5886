// A bare string is always text, so what an agent wrote cannot become markup. This is not left to mdast's writer,
// which cost more time than all the rest of the reports. The tests read what comes out with remark.
import { oneLine } from '../base/text.ts'
import { printable, urlPath } from './plain.ts'
import { CODE_SPAN } from './words.ts'

type Markup<Level> = { level: Level; source: string }
/** `false` and `undefined` are left out, so that a part can be conditional. */
type Nested<T> = T | false | undefined | Nested<T>[]
export type Inline = Nested<string | Markup<'inline'>>
export type Block = Nested<Markup<'block'>>

const MOST_INLINE = 4000
// An underscore inside a word is never emphasis.
const SPECIAL = /[\\`*[\]<~]|(?<![a-z\d])_|_(?![a-z\d])|&(?=#?\w+;)|!$|#(?= ?$)/gi
const OPENS_BLOCK = /^(?:[-+#>=]|\d+[.)](?!\S))/

export function markdown(...blocks: Block[]): string {
  return `${flatten(blocks)
    .map(({ source }) => source)
    .join('\n\n')}\n`
}

export function heading(depth: number, ...parts: Inline[]): Block {
  return block(`${'#'.repeat(depth)} ${phrase(parts)}`)
}

/** A heading and its blocks, or nothing if there are none. */
export function section(title: string, ...blocks: Block[]): Block {
  return flatten(blocks).length > 0 && [heading(2, title), blocks]
}

export function paragraph(...parts: Inline[]): Block {
  return block(line(parts))
}

export function notice(...parts: Inline[]): Block {
  return block(`> ${line(parts)}`)
}

export function fence(text: string, language = 'text'): Block {
  const body = printable(text).trimEnd()
  const ticks = ticksAround(body, 3)
  return block(`${ticks}${language}\n${body}\n${ticks}`)
}

export function list(items: Inline[]): Block {
  const lines = items.filter(Boolean).map((item) => `- ${line([item])}`)
  return lines.length > 0 && block(lines.join('\n'))
}

/** A column whose title is `false` is left out. */
export function table(titles: (string | false)[], rows: Inline[][]): Block {
  const row = (cells: Inline[]): string => {
    const kept = cells.filter((_, column) => titles[column] !== false)
    return `| ${kept.map((cell) => phrase([cell]).replaceAll('|', '\\|')).join(' | ')} |`
  }
  return rows.length > 0 && block([titles, titles.map(() => '-'), ...rows].map(row).join('\n'))
}

export function strong(...parts: Inline[]): Inline {
  return inline(`**${phrase(parts)}**`)
}

export function code(text: string): Inline {
  const value = oneLine(printable(text), MOST_INLINE)
  // In a table, a backslash before a pipe would end the cell, and code has no way to escape it.
  if (value === '' || value.includes('\\|')) return value
  const ticks = ticksAround(value, 1)
  return inline(ticks.length > 1 ? `${ticks} ${value} ${ticks}` : ticks + value + ticks)
}

/** `path` is relative to the document. */
export function link(path: string, label: Inline, fragment = ''): Inline {
  return inline(`[${phrase([label])}](${urlPath(path).replace(/[()]/g, '\\$&')}${fragment})`)
}

export function joined(parts: Inline[], separator: string): Inline {
  return parts.filter(Boolean).map((part, index) => [index > 0 && separator, part])
}

function line(parts: Inline[]): string {
  return phrase(parts).replace(OPENS_BLOCK, (opening) => `${opening.slice(0, -1)}\\${opening.at(-1)}`)
}

function phrase(parts: Inline[]): string {
  return flatten(parts)
    .map((part) => (typeof part === 'string' ? escape(part) : part.source))
    .join('')
    .trim()
}

function escape(text: string): string {
  const flat = printable(text).replace(/\s+/g, ' ')
  return (flat.length > MOST_INLINE ? oneLine(flat, MOST_INLINE) : flat)
    .split(CODE_SPAN)
    .map((piece, index) => (index % 2 ? piece : piece.replace(SPECIAL, '\\$&')))
    .join('')
}

/** More backticks than any run of them in the text. */
function ticksAround(text: string, least: number): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least))
}

function flatten<T>(parts: Nested<T>[]): T[] {
  return parts.flatMap((part) => (Array.isArray(part) ? flatten(part) : part || [])) as T[]
}

function block(source: string): Block {
  return { level: 'block', source }
}

function inline(source: string): Inline {
  return { level: 'inline', source }
}
