import { basename, join } from 'node:path'
import { z } from 'zod'
import { QualityLoopError, messageOf } from '../base/error.ts'
import { isInside, portablePath } from '../base/paths.ts'
import type { SurfaceFile } from './gather.ts'
import { confineHooks } from './hooks.ts'

export const MANIFEST = '.claude-plugin/plugin.json'

const listOf = <T>(item: z.ZodType<T>): z.ZodType<T[]> =>
  z.preprocess((value) => [value ?? []].flat(), z.array(item)).prefault([])
const pathsOrInline = listOf(z.union([z.string(), z.record(z.string(), z.unknown())]))

// Other keys are dropped: language servers and monitors, for example, would start outside the sandbox.
const manifestSchema = z.object({
  name: z.string().regex(/^[^\s:/]+$/, 'use a name without spaces, ":" or "/"'),
  version: z.string().optional(),
  description: z.string().optional(),
  skills: listOf(z.string()),
  commands: pathsOrInline,
  agents: listOf(z.string()),
  hooks: pathsOrInline,
  mcpServers: pathsOrInline,
})
const hooksFileSchema = z.object({ hooks: z.unknown() })
const strings = z.record(z.string(), z.string()).default({})
const serverSchema = z.union([
  z.object({ command: z.string(), args: z.array(z.string()).default([]), env: strings }),
  z.object({ url: z.string(), headers: strings }),
])
export const serversSchema = z.preprocess(
  (value) => (value as { mcpServers?: unknown } | null)?.mcpServers ?? value,
  z.record(z.string(), serverSchema),
)
const STARTS_ON_HOST = /^(?:\.mcp\.json|\.lsp\.json|settings\.json|monitors\/monitors\.json)$/

export interface Plugin {
  name: string
  dir: string
  /** Each skill's SKILL.md. */
  skills: SurfaceFile[]
  /** Its commands and agents. */
  prompts: SurfaceFile[]
  commandNames: string[]
  /** As declared, with `${VARIABLES}` still in them. */
  servers: Record<string, z.output<typeof serverSchema>>
  hasHooks: boolean
  /** What an install holds, by path in the plugin. */
  installed: Map<string, { content: Buffer | string; executable?: boolean }>
}

/** Reads a Claude plugin from its files. */
export async function readPlugin(dir: string, files: SurfaceFile[]): Promise<Plugin> {
  const byPath = new Map(files.map((file) => [portablePath(file.from, dir), file]))
  const manifestFile = byPath.get(MANIFEST)
  const source = manifestFile?.source ?? dir
  const declared: Record<string, unknown> = manifestFile
    ? parseJson(manifestFile, z.looseObject({}))
    : { name: basename(dir) }
  const { skills, commands, agents, hooks, mcpServers, ...identity } = check(declared, manifestSchema, source)

  const under = (paths: unknown[], name: RegExp): SurfaceFile[] =>
    files.filter(
      ({ from }) =>
        name.test(basename(from)) && paths.some((path) => typeof path === 'string' && isInside(from, join(dir, path))),
    )
  /** The default file if it is there, and whatever the manifest names or holds. */
  const settings = (usual: string, named: typeof hooks): (SurfaceFile | Record<string, unknown>)[] => {
    const found = named.map((entry) => {
      const file = typeof entry === 'string' ? byPath.get(portablePath(join(dir, entry), dir)) : entry
      if (file) return file
      throw new QualityLoopError('bad-plugin', `${source} names ${entry}, which is not among the plugin's files.`)
    })
    return [...new Set([byPath.get(usual) ?? [], found].flat())]
  }
  const isFile = (entry: object): entry is SurfaceFile => files.includes(entry as SurfaceFile)

  const servers = settings('.mcp.json', mcpServers).map((entry) =>
    isFile(entry) ? parseJson(entry, serversSchema) : check(entry, serversSchema, source),
  )
  const events: Record<string, unknown[]> = {}
  for (const entry of settings('hooks/hooks.json', hooks)) {
    const confined = isFile(entry)
      ? await confineHooks(parseJson(entry, hooksFileSchema).hooks, entry.source)
      : await confineHooks(entry.hooks ?? entry, source)
    for (const [event, groups] of Object.entries(confined)) (events[event] ??= []).push(...groups)
  }

  const installed: Plugin['installed'] = new Map([...byPath].filter(([path]) => !STARTS_ON_HOST.test(path)))
  const layout = { skills: declared.skills, commands: declared.commands, agents: declared.agents }
  installed.set(MANIFEST, { content: JSON.stringify({ ...identity, ...layout }) })
  const hasHooks = Object.keys(events).length > 0
  if (hasHooks) installed.set('hooks/hooks.json', { content: JSON.stringify({ hooks: events }) })
  else installed.delete('hooks/hooks.json')

  const commandPaths = commands.flatMap((entry) =>
    typeof entry === 'string' ? entry : Object.values(entry).map((command) => (command as { source?: string }).source),
  )
  const skillFolders = ['skills', ...skills].map((path) => join(dir, path))
  const skillFiles = under(['skills', ...skills], /^SKILL\.md$/).filter(({ from }) =>
    skillFolders.some((folder) => [join(from, '..'), join(from, '../..')].includes(join(folder, '.'))),
  )
  return {
    name: identity.name,
    dir,
    skills: skillFiles.length > 0 ? skillFiles : [byPath.get('SKILL.md') ?? []].flat(),
    prompts: under(['commands', 'agents', ...commandPaths, ...agents], /\.md$/),
    commandNames: [
      ...under(['commands', ...commandPaths], /\.md$/).map(({ from }) => commandName(portablePath(from, dir))),
      ...commands.flatMap((entry) => (typeof entry === 'string' ? [] : Object.keys(entry))),
    ],
    servers: Object.assign({}, ...servers) as Plugin['servers'],
    hasHooks,
    installed,
  }
}

/** `commands/git/sync.md` is `git:sync`. */
function commandName(path: string): string {
  return (path.startsWith('commands/') ? path.slice('commands/'.length) : basename(path))
    .slice(0, -3)
    .replaceAll('/', ':')
}

function parseJson<T>({ source, content }: SurfaceFile, schema: z.ZodType<T>): T {
  let value: unknown
  try {
    value = JSON.parse(new TextDecoder().decode(content))
  } catch (error) {
    throw new QualityLoopError('bad-plugin', `${source} would not load: ${messageOf(error)}`)
  }
  return check(value, schema, source)
}

function check<T>(value: unknown, schema: z.ZodType<T>, source: string): T {
  const parsed = schema.safeParse(value)
  if (parsed.success) return parsed.data
  throw new QualityLoopError('bad-plugin', `${source} would not load:\n${z.prettifyError(parsed.error)}`)
}
