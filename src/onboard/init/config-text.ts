import type { Options } from '../../config/schema.ts'
import type { Found } from './detect.ts'
import { members } from './literal.ts'

export const IMPORT_LINE = "import { qualityLoop } from 'quality-loop'"
export const UNIT_PROJECT = "{ extends: true, test: { name: 'unit' } }"

/** The lines of the `qualityLoop()` call. */
export function callFor(found: Found, more: Omit<Options, 'product'>): string[] {
  const { plugin, skills, docs, instructions, cli, build, env, paths, exclude } = found
  const lines = (settings: object): string[] => members(settings).map((member) => `${member},`)
  const servers = found.mcp.flatMap(({ name, settings, caution }) => {
    const line = lines({ [name]: settings })
    return caution ? [`Left out: ${caution}.`, ...line].map((text) => `// ${text}`) : line
  })
  const product = [
    ...lines({ plugin, skills, docs, instructions, cli }),
    ...(servers.length > 0 ? block('mcp: {', servers, '},') : []),
    ...lines({ build, env, paths, exclude }),
  ]
  return block('qualityLoop({', [...block('product: {', product, '},'), ...lines(more)], '})')
}

/** A whole Vitest config. `others` are the projects that keep the unit tests running. */
export function configWith(call: string[], others: string[]): string {
  const projects = block('projects: [', [...others.map((other) => `${other},`), ...call.with(-1, '}),')], '],')
  const config = block('export default defineConfig({', block('test: {', projects, '},'), '})')
  return [IMPORT_LINE, "import { defineConfig } from 'vitest/config'", '', ...config, ''].join('\n')
}

export function block(opening: string, lines: string[], closing: string): string[] {
  return [opening, ...lines.map((line) => `  ${line}`), closing]
}
