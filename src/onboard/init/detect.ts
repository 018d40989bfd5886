import { existsSync } from 'node:fs'
import { basename, join, posix } from 'node:path'
import { readText, textOf } from '../../base/disk.ts'
import { QualityLoopError } from '../../base/error.ts'
import { MANIFEST } from '../../surface/plugin.ts'
import { isCode } from '../../run/sources.ts'
import { findFiles, findOwnFiles } from '../files.ts'
import { findInstalled, type Installed } from './installed.ts'
import { declaredServers, type FoundServer } from './mcp-json.ts'
import { findPrograms, readManifest } from './programs.ts'

/** What a project seems to offer to agents, as the settings of `product`. */
export interface Found {
  name: string
  plugin?: string
  skills: string[]
  mcp: FoundServer[]
  cli: Record<string, string[]>
  docs: string[]
  instructions: string[]
  exclude: string[]
  paths: string[]
  build?: string[]
  /** What `build` writes, as lines for `.gitignore`. */
  outputs: string[]
  env?: Record<string, string>
  /** What the user still has to do. */
  notes: string[]
}

export const OWN_SKILL = 'quality-loop'
/** Where a project's developers keep what they use. It is taken for the product only if nothing else is. */
const TOOLING = /^\.[^/]+\//
const ONLY_TEXT =
  "No skill, server or CLI was found, so rooms get only that text. If there is a program, add it to the config, as cli: { name: ['./bin/name'] } or mcp: { name: { command, args } }."
const NOT_FOR_USERS = ['pnpm-lock.yaml', 'yarn.lock', '.github']
/** These may be made after the config is. */
const FROM_SETTING_UP = ['package-lock.json', '.gitignore', '.claude', '.agents']

/** The project's own product or, if it has none, the published one that is installed in it. */
export async function detectProduct(root: string): Promise<Found> {
  const own = await detect(root)
  const installed = await findInstalled(root)
  // Some packages copy their skill into the project, where it is of no use without their program.
  const isCopy = (skill: string): boolean =>
    TOOLING.test(skill) && installed.skills.some((file) => file.endsWith(`/${basename(skill)}/SKILL.md`))
  const givesWay = !own || own.skills.some(isCopy) || (await isOnlyAbout(installed, own, root))
  const found = givesWay ? await detect(root, installed) : own
  if (found) return found
  throw new QualityLoopError(
    'no-product',
    `${root} has no SKILL.md, Claude plugin, .mcp.json, program, AGENTS.md or README.md. Run init in your product's folder. ` +
      'To measure a published one, install it here first, with npm or into .venv.',
  )
}

/** Whether the project's text is only a note beside an installed product, and no manual of a library or of a site. */
async function isOnlyAbout({ programs, skills }: Installed, own: Found, root: string): Promise<boolean> {
  const words = Object.values((await readManifest(root)).scripts).flatMap((script) => script.split(/[\s;&|]+/))
  const isProduct = skills.length > 0 || programs.some(({ name, isServer }) => isServer || !words.includes(name))
  if (!isProduct || !own.notes.includes(ONLY_TEXT)) return false
  const isBlank = [...own.docs, ...own.instructions].every((file) => !textOf(join(root, file)).trim())
  return isBlank || !(await findOwnFiles(root, ['**', '!.*/**', '!*.config.*'])).some(isCode)
}

async function detect(root: string, installed?: Installed): Promise<Found | undefined> {
  const has = (path: string): boolean => existsSync(join(root, path))
  const own = (pattern: string): Promise<string[]> => findOwnFiles(root, [pattern])
  const [plugin, ...otherPlugins] = (await own(`**/${MANIFEST}`)).map((path) => posix.join(path, '../..'))
  const isInPlugin = (path: string): boolean =>
    [plugin, ...otherPlugins].some((folder) => folder && path.startsWith(posix.join(folder, 'skills/')))
  // A plugin starts the servers of its own .mcp.json.
  const declared = await declaredServers(root)
  const programs = await findPrograms(root, declared, installed?.programs)
  const mcp = [...(plugin === '.' ? [] : declared), ...programs.mcp]

  const skillFiles = (await own('**/SKILL.md')).filter(
    (path) => !isInPlugin(path) && !path.endsWith(`/${OWN_SKILL}/SKILL.md`),
  )
  const shipped = [...skillFiles.filter((path) => !TOOLING.test(path)), ...(installed?.skills ?? [])]
  const hasCli = Object.keys(programs.cli).length > 0
  const runs = plugin !== undefined || hasCli || mcp.length > 0
  const skills = skillFolders(shipped.length > 0 || runs ? shipped : skillFiles)
  const isTaught = plugin !== undefined || skills.length > 0
  const instructions = isTaught || runs ? [] : ['AGENTS.md', 'CLAUDE.md'].filter(has).slice(0, 1)
  const needsManual = !isTaught && (hasCli || (!runs && instructions.length === 0))
  const docs = needsManual ? (installed?.manuals ?? ['README.md'].filter(has)) : []
  if (!isTaught && !runs && instructions.length + docs.length === 0) return undefined

  // A package.json with no name is there only to install this tool.
  const ours = (await readManifest(root)).name ? [] : ['package.json']
  const tarballs = await findFiles(root, ['**/quality-loop-*.tgz'])
  const isWholeProject = plugin === '.' || skills.includes('.')
  return {
    ...programs,
    name:
      Object.keys(programs.cli)[0] ??
      mcp[0]?.name ??
      (await skillName(root, skills[0])) ??
      basename(join(root, plugin ?? '.')),
    plugin,
    skills,
    mcp,
    docs,
    instructions,
    env: installed?.env,
    exclude: isWholeProject ? [...ours, ...FROM_SETTING_UP, ...NOT_FOR_USERS.filter(has), ...tarballs] : [],
    notes: [
      ...programs.notes,
      ...(runs || isTaught ? [] : [ONLY_TEXT]),
      ...otherPlugins.map(
        (other) => `One plugin is measured at a time. To measure ${other}, name it as product.plugin.`,
      ),
      ...(plugin === '.' ? [] : declared).flatMap(({ name, caution }) =>
        caution ? `The server "${name}" is commented out in the config: ${caution}.` : [],
      ),
    ],
  }
}

async function skillName(root: string, folder?: string): Promise<string | undefined> {
  return folder && /^name: *["']?([\w-]+)/m.exec(await readText(join(root, folder, 'SKILL.md')))?.[1]
}

/** Leaves out a skill that lies inside another, or repeats one's name. `files` come shallowest first. */
function skillFolders(files: string[]): string[] {
  const kept: string[] = []
  for (const folder of files.map((file) => posix.dirname(file))) {
    const isCovered = (other: string): boolean =>
      other === '.' || folder.startsWith(`${other}/`) || basename(other) === basename(folder)
    if (!kept.some(isCovered)) kept.push(folder)
  }
  return kept
}
