import { stat } from 'node:fs/promises'
import { basename, dirname, join, parse, resolve } from 'node:path'
import pLimit from 'p-limit'
import { glob } from 'tinyglobby'
import { readText } from '../base/disk.ts'
import { ifMissing, messageOf, QualityLoopError } from '../base/error.ts'
import { isInside, portablePath } from '../base/paths.ts'
import { Anchor, type Config } from '../config/resolve.ts'
import { parseAlways, type Always } from './always.ts'
import { parseScenario } from './parse.ts'
import { placeOf, ScenarioError, type Passage } from './problem.ts'
import type { Scenario } from './schema.ts'

/** `path` is absolute, and `name` is its stem. */
export type ScenarioFile = { path: string; name: string } & (
  { scenario: Scenario } | { error: QualityLoopError; line: number }
)

const LARGEST_FILE_MB = 1
const OPEN_FILES = 16

/** Every scenario under `config.scenarios`, by path. A bad file carries its error, and does not stop the others. */
export async function loadScenarios(config: Config): Promise<ScenarioFile[]> {
  if (!(await stat(config.scenarios).catch(ifMissing))?.isDirectory()) {
    throw new QualityLoopError(
      'no-scenarios',
      `There is no folder ${config.scenarios}. Run "npx quality-loop init", or point the "scenarios" option at yours.`,
    )
  }
  const found = await glob('**/*', { cwd: config.scenarios, ignore: ['**/node_modules'] })
  const paths = found.toSorted().map((path) => join(config.scenarios, path))
  const load = loader(config)
  const limit = pLimit(OPEN_FILES)
  const files = await Promise.all(paths.filter((path) => isScenarioFile(path, config)).map((path) => limit(load, path)))
  return refuseSharedNames(withoutFixtures(files, config), config)
}

export function loadScenario(path: string, config: Config): Promise<ScenarioFile> {
  return loader(config)(resolve(config.root, path))
}

/** Judges by the path alone. Only `loadScenarios` also knows the fixtures that scenarios name. */
export function isScenarioFile(path: string, config: Config): boolean {
  const absolute = resolve(config.root, path)
  if (!/^(?!readme).*\.(?:md|markdown)$/i.test(basename(path)) || !isInside(absolute, config.scenarios)) return false
  const parts = portablePath(absolute, config.scenarios).split('/')
  if (parts.some((part) => /^[_.]|^(?:fixtures|node_modules)$/.test(part))) return false
  const placed = [config.files, config.swap, ...Object.values(config.evidence).map(({ files }) => files)]
  return ![config.output, ...placed.flatMap(Object.values)].some((other: string) => isInside(absolute, other))
}

/** Loads files, reading each folder's `_always.md` once. */
function loader(config: Config): (path: string) => Promise<ScenarioFile> {
  const byFolder = new Map<string, Promise<Always>>()
  const readAlways = async (folder: string): Promise<Always> => {
    const isTop = folder === config.scenarios || !isInside(folder, config.scenarios)
    const above = isTop ? { items: [], notes: [] } : await alwaysFor(dirname(folder))
    const source = await readSource(join(folder, '_always.md'), config).catch(ifMissing)
    if (!source) return above
    const { items, notes } = parseAlways(source)
    return { items: [...above.items, ...items], notes: [...above.notes, ...notes] }
  }
  const alwaysFor = (folder: string): Promise<Always> => {
    if (!byFolder.has(folder)) byFolder.set(folder, readAlways(folder))
    return byFolder.get(folder)!
  }
  return async (path) => {
    const file = portablePath(path, config.root)
    try {
      const scenario = parseScenario(await readSource(path, config), await alwaysFor(dirname(path)), config)
      return { path, name: scenario.name, scenario }
    } catch (cause) {
      const error =
        cause instanceof ScenarioError
          ? cause
          : new ScenarioError({ file, line: 1 }, `cannot be read: ${messageOf(cause)}`)
      return { path, name: parse(path).name, error, line: error.place.file === file ? error.place.line : 1 }
    }
  }
}

async function readSource(path: string, config: Config): Promise<Passage> {
  const start = { file: portablePath(path, config.root), line: 1 }
  if ((await stat(path)).size > LARGEST_FILE_MB * 2 ** 20) {
    throw new ScenarioError(
      start,
      `the file is over ${LARGEST_FILE_MB} MB. Give the room large inputs through "files".`,
    )
  }
  const source = { ...start, text: (await readText(path)).replace(/\r\n?/g, '\n') }
  const isGarbled = (text: string): boolean => text.includes('\uFFFD') || text.includes('\0')
  if (!isGarbled(source.text)) return source
  throw new ScenarioError(placeOf(source, isGarbled), 'this line is not valid UTF-8. Save the file as UTF-8.')
}

function withoutFixtures(files: ScenarioFile[], config: Config): ScenarioFile[] {
  const at = new Anchor(config.root)
  const placed = files.flatMap((file) => ('scenario' in file ? [file.scenario.files, file.scenario.swap] : []))
  const fixtures = new Set(placed.flatMap(Object.values).map(at.path))
  const isFixture = (path: string): boolean =>
    fixtures.has(path) || (path !== dirname(path) && isFixture(dirname(path)))
  return files.filter(({ path }) => !isFixture(path))
}

// A name is also a folder in the output, and some file systems ignore case.
function refuseSharedNames(files: ScenarioFile[], config: Config): ScenarioFile[] {
  const firstNamed = new Map<string, string>()
  return files.map((loaded) => {
    const { path, name } = loaded
    const file = portablePath(path, config.root)
    const first = firstNamed.get(name.toLowerCase())
    if (first === undefined) {
      firstNamed.set(name.toLowerCase(), file)
      return loaded
    }
    const message = `${first} is also named "${name}", and findings are kept by that name. Rename one of them.`
    return { path, name, line: 1, error: new ScenarioError({ file, line: 1 }, message) }
  })
}
