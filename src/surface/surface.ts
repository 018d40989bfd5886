import { existsSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { writeTree } from '../base/disk.ts'
import { QualityLoopError } from '../base/error.ts'
import { isInside, portablePath } from '../base/paths.ts'
import type { Config } from '../config/resolve.ts'
import { loadScenarios, type ScenarioFile } from '../scenario/load.ts'
import { readFrontMatter } from './front-matter.ts'
import { createGather, sourceOf, type LeftOut, type SurfaceFile } from './gather.ts'
import { confineFrontMatter } from './hooks.ts'
import { withImports } from './imports.ts'
import { MANIFEST, readPlugin, type Plugin } from './plugin.ts'
import { allFixturePaths } from './private.ts'

export type { SurfaceFile }

interface Skill {
  name: string
  description: string
  /** Its folder in the project. */
  source: string
  /** Its folder in the bundle. */
  place: string
  /** The user cannot call it as a command. */
  modelOnly: boolean
}

/** What the product's users' agents get, held in memory so that an edit in mid-run changes no room. */
export interface Surface {
  files: SurfaceFile[]
  skills: Skill[]
  /** Each entry of `product.docs`, with the files at or under it. */
  docs: { source: string; files: SurfaceFile[] }[]
  instructions: SurfaceFile[]
  plugin?: Plugin
  /** The skills and the plugin, laid out as one plugin. Empty when there is neither. */
  bundle: Plugin['installed']
  bundleName: string
  hasHooks: boolean
  /** Where the project's fixtures lie. A room sees only the copies that it is given. */
  fixtures: string[]
  leftOut: LeftOut[]
}

const SCRIPT = /\.(?:py|sh|bash|zsh|[cm]?[jt]s|rb|pl|php|ps1)$/

/** Throws for a path that is missing, or a skill or plugin that would not load. */
export async function readSurface(config: Config, scenarios?: ScenarioFile[]): Promise<Surface> {
  const { root, product } = config
  scenarios ??= existsSync(config.scenarios) ? await loadScenarios(config) : []
  const fixtures = allFixturePaths(config, scenarios)
  const leftOut: LeftOut[] = []
  const gather = createGather(config, new Set(fixtures), leftOut)
  const pluginFiles = product.plugin ? gather(product.plugin, 'product.plugin') : []
  const plugin = product.plugin ? await readPlugin(product.plugin, pluginFiles) : undefined
  const docs = product.docs.map((path) => ({ source: sourceOf(path, root), files: gather(path, 'product.docs') }))
  const named = product.instructions.flatMap((path) => gather(path, 'product.instructions'))
  const instructions = withImports(named, root, (path) => gather(path, 'product.instructions', true))
  const surface: Surface = {
    files: [...pluginFiles, ...docs.flatMap((doc) => doc.files), ...instructions],
    skills: [],
    docs,
    instructions,
    plugin,
    bundle: new Map(plugin?.installed),
    bundleName: plugin?.name ?? 'local',
    hasHooks: plugin?.hasHooks ?? false,
    fixtures,
    leftOut,
  }

  if (plugin) {
    for (const { from } of plugin.skills) {
      const folder = dirname(from)
      const files = pluginFiles.filter((file) => isInside(file.from, folder))
      await addSkill(surface, { folder, files, root, place: portablePath(folder, plugin.dir) })
    }
    for (const file of plugin.prompts) {
      await installPrompt(surface, file, portablePath(file.from, plugin.dir))
    }
  }
  for (const folder of new Set(product.skills)) {
    if (plugin?.skills.some(({ from }) => dirname(from) === folder)) continue
    await addSkill(surface, { folder, files: gather(folder, 'product.skills'), root })
  }
  if (!plugin && surface.skills.length > 0) {
    surface.bundle.set(MANIFEST, { content: JSON.stringify({ name: surface.bundleName }) })
  }
  return { ...surface, files: [...new Set(surface.files)] }
}

/** Lays the surface out in `dir`, by each file's path in the project. */
export async function saveSurface({ files }: Surface, dir: string): Promise<void> {
  writeTree(dir, new Map(files.map((file) => [file.source, file])))
}

/** Whether the room gets a shell, unless its agent cannot work without one. */
export function wantsShell({ room, product }: Config, { bundle }: Surface): boolean {
  if (room.shell !== 'auto') return room.shell
  const isScript = (path: string, executable?: boolean): boolean =>
    !path.startsWith('hooks/') && (SCRIPT.test(path) || (executable === true && !path.endsWith('.md')))
  return Object.keys(product.cli).length > 0 || [...bundle].some(([path, file]) => isScript(path, file.executable))
}

interface SkillFolder {
  folder: string
  files: SurfaceFile[]
  root: string
  /** Where a plugin already has it. */
  place?: string
}

async function addSkill(surface: Surface, { folder, files, root, place: inPlugin }: SkillFolder): Promise<void> {
  const source = sourceOf(folder, root)
  const main = files.find(({ from }) => from === join(folder, 'SKILL.md'))
  if (!main) {
    const inner = files.find(({ from }) => basename(from) === 'SKILL.md')
    const hint = inner
      ? `Name each skill's own folder, such as ${dirname(inner.source)}.`
      : 'Name a folder that has one.'
    throw new QualityLoopError('bad-skill', `product.skills: ${source} holds no SKILL.md. ${hint}`)
  }
  const { name, description, modelOnly } = await describe(main)
  const place = inPlugin ?? `skills/${name.replace(/[^\w-]/g, '-')}`
  const twin = surface.skills.find((skill) => skill.name === name || skill.place === place)
  if (twin)
    throw new QualityLoopError('bad-skill', `${source} and ${twin.source} are both named "${name}". Rename one.`)
  for (const file of files) {
    file.skill = name
    surface.files.push(file)
    if (inPlugin === undefined) surface.bundle.set(`${place}/${portablePath(file.from, folder)}`, file)
  }
  await installPrompt(surface, main, join(place, 'SKILL.md'))
  surface.skills.push({ name, description, source, place, modelOnly })
}

async function describe(main: SurfaceFile): Promise<Pick<Skill, 'name' | 'description' | 'modelOnly'>> {
  const refuse = (cause: string): QualityLoopError =>
    new QualityLoopError('bad-skill', `${main.source} would not load: ${cause}.`)
  const matter = await readFrontMatter(main)
  if (!matter) throw refuse('it must start with a name and a description between two --- lines')
  const { name = basename(dirname(main.from)), description } = matter.fields
  if (typeof name !== 'string' || !/^[^./\\][^/\\]*$/.test(name))
    throw refuse('its name must be plain text, without "/"')
  if (typeof description !== 'string' || !description.trim()) throw refuse('its front matter has no description')
  return { name, description: description.trim(), modelOnly: String(matter.fields['user-invocable']) === 'false' }
}

async function installPrompt(surface: Surface, file: SurfaceFile, place: string): Promise<void> {
  const content = await confineFrontMatter(file)
  if (content === undefined) return
  surface.bundle.set(place, { content })
  surface.hasHooks = true
}
