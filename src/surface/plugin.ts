import { basename, dirname, posix } from 'node:path'
import { z } from 'zod'
import { QualityLoopError } from '../base/error.ts'
import { isInside, portablePath } from '../base/paths.ts'
import type { SurfaceFile } from './gather.ts'
import { confineHooks } from './hooks.ts'
import { check, manifestSchema, parseJson, serversSchema, settingsSchema } from './manifest.ts'
import type { DeclaredServer, Manifest } from './manifest.ts'

export const MANIFEST = '.claude-plugin/plugin.json'
const HOOKS = 'hooks/hooks.json'
const STARTS_ON_HOST = /^(?:\.mcp\.json|\.lsp\.json|settings\.json|monitors\/monitors\.json|hooks\/hooks\.json)$/i

export interface Plugin {
  name: string
  dir: string
  /** Each skill's SKILL.md. */
  skills: SurfaceFile[]
  /** Every file whose front matter could declare hooks. */
  prompts: SurfaceFile[]
  commandNames: string[]
  /** As declared, with `${VARIABLES}` still in them. */
  servers: Record<string, DeclaredServer>
  hasHooks: boolean
  options: Manifest['userConfig']
  /** One of its agents, which takes the main agent's place. */
  mainAgent?: string
  /** The parts that a user gets and no room can have. */
  leftOut: string[]
  /** The plugins that an install brings with it. */
  dependencies: string[]
  /** What an install holds, by path in the plugin. */
  installed: Map<string, { content: Buffer | string; executable?: boolean }>
}

/** A plugin's files, by their path in it. */
type Files = Map<string, SurfaceFile>

/** Reads a Claude plugin from its files. */
export async function readPlugin(dir: string, all: SurfaceFile[]): Promise<Plugin> {
  const files: Files = new Map(all.map((file) => [portablePath(file.from, dir), file]))
  const manifestFile = files.get(MANIFEST)
  const source = manifestFile?.source ?? dir
  const declared: Record<string, unknown> = manifestFile
    ? check(parseJson(manifestFile), z.looseObject({}), source)
    : { name: basename(dir) }
  const manifest = check(declared, manifestSchema, source)

  const servers = settingsIn(files, '.mcp.json', manifest.mcpServers, source)
  const hooks: Record<string, unknown[]> = {}
  const hookFiles = settingsIn(files, HOOKS, manifest.hooks, source)
  for (const { value, source: from } of hookFiles) {
    const events = confineHooks((value as { hooks?: unknown } | null)?.hooks ?? value, from)
    for (const [event, groups] of Object.entries(events)) (hooks[event] ??= []).push(...groups)
  }
  const hasHooks = Object.keys(hooks).length > 0

  const { name, version, description } = manifest
  const { skills, commands, agents, outputStyles } = declared
  const [saved] = settingsIn(files, 'settings.json', [], source)
  const { agent } = { ...manifest.settings, ...(saved && check(saved.value, settingsSchema, saved.source)) }
  const installed: Plugin['installed'] = new Map([...files].filter(([path]) => !STARTS_ON_HOST.test(path)))
  installed.set(MANIFEST, {
    content: JSON.stringify({
      name,
      version,
      description,
      skills,
      commands,
      agents,
      outputStyles,
      settings: agent && { agent },
    }),
  })
  if (hasHooks) installed.set(HOOKS, { content: JSON.stringify({ hooks }) })
  return {
    name,
    dir,
    ...promptsIn(files, manifest),
    servers: Object.assign({}, ...servers.map((each) => check(each.value, serversSchema, each.source))),
    hasHooks,
    options: manifest.userConfig,
    mainAgent: agent,
    leftOut: partsLeftOut(files, [declared, declared['experimental'], ...hookFiles.map(({ value }) => value)]),
    dependencies: manifest.dependencies.map((each) => each.replace(/(?<=.)@.*/, '')),
    installed,
  }
}

/** Each by its key in the manifest or the hooks' file. */
function partsLeftOut(files: Files, declarations: unknown[]): string[] {
  const declared: Record<string, unknown> = Object.assign({}, ...declarations)
  const parts = {
    lspServers: '.lsp.json',
    monitors: 'monitors/monitors.json',
    modules: '',
    channels: '',
    dependencies: '',
  }
  return Object.entries(parts).flatMap(([key, file]) =>
    files.has(file) || Object.keys(declared[key] ?? {}).length > 0 ? key : [],
  )
}

/** What the usual file holds if it is there, and whatever the manifest names or holds itself. */
function settingsIn(
  files: Files,
  usual: string,
  named: Manifest['hooks'],
  source: string,
): { value: unknown; source: string }[] {
  const entries = named.map((entry) => (typeof entry === 'string' ? tidy(entry) : entry))
  return [...new Set([...(files.has(usual) ? [usual] : []), ...entries])].map((entry) => {
    if (typeof entry !== 'string') return { value: entry, source }
    const file = files.get(entry)
    if (file) return { value: parseJson(file), source: file.source }
    throw new QualityLoopError('bad-plugin', `${source} names ${entry}, which is not among the plugin's files.`)
  })
}

function promptsIn(files: Files, manifest: Manifest): Pick<Plugin, 'skills' | 'prompts' | 'commandNames'> {
  const paths = [...files.keys()]
  const filesAt = (found: string[]): SurfaceFile[] => found.flatMap((path) => files.get(path) ?? [])
  const markdownIn = (places: string[]): string[] =>
    paths.filter((path) => path.endsWith('.md') && places.some((place) => isInside(path, place)))

  const folders = ['skills', ...manifest.skills].map(tidy)
  const isSkill = (path: string): boolean =>
    basename(path) === 'SKILL.md' && [dirname(path), dirname(dirname(path))].some((each) => folders.includes(each))
  const skills = paths.filter(isSkill)
  const named = manifest.commands.flatMap((entry) => (typeof entry === 'string' ? [] : Object.entries(entry)))
  const commands = markdownIn(['commands', ...manifest.commands.filter((entry) => typeof entry === 'string')])
  const sources = named.flatMap(([, command]) => (command as { source?: string }).source ?? [])
  return {
    skills: filesAt(skills.length > 0 ? skills : ['SKILL.md']),
    prompts: filesAt([
      ...commands,
      ...markdownIn(['agents', ...manifest.agents, ...sources]),
      ...paths.filter((path) => /(?:^|\/)skill\.md$/i.test(path)),
    ]),
    commandNames: [...commands.map(commandName), ...named.map(([name]) => name)],
  }
}

/** `./more/` is `more`. */
function tidy(path: string): string {
  return posix.join(path, '.')
}

/** `commands/git/sync.md` is `git:sync`. */
function commandName(path: string): string {
  return (path.startsWith('commands/') ? path.slice('commands/'.length) : basename(path))
    .slice(0, -3)
    .replaceAll('/', ':')
}
