// What pyproject.toml says, and the lines that keep it building beside our folders.
import { existsSync } from 'node:fs'
import { appendFile } from 'node:fs/promises'
import { join } from 'node:path'
import { parse, stringify } from 'smol-toml'
import { z } from 'zod'
import { textOf } from '../../base/disk.ts'
import { quietly } from '../../base/error.ts'
import { findFiles, readToml } from '../files.ts'

const strings = z.record(z.string(), z.string()).catch({})
const table = z.looseObject({}).catch({})
const pyprojectSchema = z.object({
  'build-system': z.object({ 'build-backend': z.string().optional() }).optional(),
  project: z
    .object({ name: z.string().catch(''), scripts: strings, dependencies: z.array(z.string()).catch([]) })
    .optional(),
  tool: z
    .object({ poetry: z.object({ scripts: strings, dependencies: table }).optional(), setuptools: table })
    .optional(),
})
const LAYOUT = /\b(?:packages|py.modules|package.dir|ext.modules)\b/
const BY_HAND =
  'Name your packages or py-modules under [tool.setuptools] in pyproject.toml, or setuptools may take node_modules and scenarios for packages.'

export function readPyproject(root: string): Promise<z.output<typeof pyprojectSchema>> {
  return readToml(join(root, 'pyproject.toml'), pyprojectSchema)
}

/**
 * Left to find a flat project's code, setuptools takes `node_modules` and `scenarios` for packages, and then builds
 * the wrong thing or nothing. This names the project's own, and says what it did or what is left to do.
 */
export async function namePackages(root: string): Promise<{ done?: string; todo?: string }> {
  const { project, tool, 'build-system': system } = await readPyproject(root)
  const has = (path: string): boolean => existsSync(join(root, path))
  const settings = [
    Object.keys(tool?.setuptools ?? {}),
    textOf(join(root, 'setup.py')),
    textOf(join(root, 'setup.cfg')),
  ]
  const usesSetuptools = (system?.['build-backend'] ?? 'setuptools').startsWith('setuptools')
  if (!project || !usesSetuptools || has('src') || LAYOUT.test(settings.join())) return {}

  const imported = Object.values(project.scripts).map((entry) => entry.split(/[.:]/)[0]!)
  const named = [...new Set([...imported, project.name.toLowerCase().replace(/\W/g, '_')])].filter(Boolean)
  const marked = (await findFiles(root, ['*/__init__.py'])).map((file) => file.split('/')[0]!)
  const packages = [
    named.filter(has),
    marked.filter((name) => !/test|^(?:docs?|examples?|scripts|tools)$/.test(name)),
  ].find((names) => names.length > 0)
  const modules = named.filter((name) => has(`${name}.py`))
  const path = join(root, 'pyproject.toml')
  const text = textOf(path)
  const lines = packages
    ? `[tool.setuptools.packages.find]\n${stringify({ include: packages.flatMap((name) => [name, `${name}.*`]) })}`
    : `[tool.setuptools]\n${stringify({ 'py-modules': modules })}`
  const added = `\n# Keeps setuptools from taking node_modules and scenarios for packages.\n${lines.trim()}\n`
  if ((!packages && modules.length === 0) || !isToml(text + added)) return { todo: BY_HAND }
  await appendFile(path, text.includes('\r\n') ? added.replaceAll('\n', '\r\n') : added)
  return {
    done: `Named ${(packages ?? modules).join(', ')} in pyproject.toml, so that setuptools leaves our folders out`,
  }
}

/** A table cannot be opened twice. */
function isToml(text: string): boolean {
  return quietly(() => parse(text)) !== undefined
}
