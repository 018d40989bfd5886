import { isUtf8 } from 'node:buffer'
import { extname } from 'node:path'
import { z } from 'zod'
import type { Workplace } from '../seam.ts'
import type { Fence } from './fence.ts'
import { globTool, grepTool } from './search.ts'
import { defineTool, type Tool } from './tool.ts'

export interface Fenced {
  fence: Fence
}

const MOST_LINES = 2000
const PICTURES: Record<string, string> = { '.png': 'image/png', '.jpg': 'image/jpeg', '.jpeg': 'image/jpeg' }

const read = defineTool({
  name: 'Read',
  description: `Reads a file, with line numbers: up to ${MOST_LINES} lines, from line \`offset\`.`,
  kind: 'read',
  input: { file_path: z.string(), offset: z.number().optional(), limit: z.number().optional() },
  target: 'file_path',
  async run({ file_path, offset = 1, limit = MOST_LINES }, { fence }: Fenced) {
    const bytes = fence.read(file_path)
    const mediaType = PICTURES[extname(file_path).toLowerCase()]
    if (mediaType)
      return { outcome: 'ok', output: '[image]', pictures: [{ mediaType, data: bytes.toString('base64') }] }
    if (bytes.includes(0)) throw new Error(`${file_path} is a binary file.`)
    const lines = bytes.toString().replace(/\n$/, '').split('\n')
    const from = Math.max(1, Math.floor(offset))
    const shown = lines.slice(from - 1, from - 1 + limit).map((line, index) => `${from + index}\t${line}`)
    const rest = lines.length - (from - 1) - shown.length
    return [...shown, ...(rest > 0 ? [`[${rest} more lines]`] : [])].join('\n')
  },
})

const write = defineTool({
  name: 'Write',
  description: 'Creates a file, or replaces it.',
  kind: 'write',
  input: { file_path: z.string(), content: z.string() },
  target: 'file_path',
  async run({ file_path, content }, { fence }: Fenced) {
    fence.write(file_path, content)
    return `Wrote ${file_path}.`
  },
})

const edit = defineTool({
  name: 'Edit',
  description: 'Replaces `old_string` in a file. It must occur exactly once, unless `replace_all` is set.',
  kind: 'write',
  input: {
    file_path: z.string(),
    old_string: z.string().min(1),
    new_string: z.string(),
    replace_all: z.boolean().optional(),
  },
  target: 'file_path',
  async run({ file_path, old_string, new_string, replace_all }, { fence }: Fenced) {
    const bytes = fence.read(file_path)
    if (!isUtf8(bytes)) throw new Error(`${file_path} is not UTF-8, and an edit would garble it.`)
    const pieces = bytes.toString().split(old_string)
    if (pieces.length === 1) throw new Error(`old_string is not in ${file_path}.`)
    if (pieces.length > 2 && !replace_all) {
      throw new Error(`old_string occurs ${pieces.length - 1} times. Give more of the text, or set replace_all.`)
    }
    fence.write(file_path, pieces.join(new_string))
    return `Edited ${file_path}.`
  },
})

export function fileTools({ writable }: Workplace): Tool<Fenced>[] {
  return [read, globTool, grepTool, ...(writable.length > 0 ? [write, edit] : [])]
}
