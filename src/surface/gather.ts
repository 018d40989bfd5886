import { createHash } from 'node:crypto'
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs'
import { basename, join, posix } from 'node:path'
import picomatch from 'picomatch'
import { QualityLoopError } from '../base/error.ts'
import { isInside, portablePath, realPath } from '../base/paths.ts'
import type { Config } from '../config/resolve.ts'
import { evidenceFiles, onlyForEvidence } from './evidence.ts'
import { localBelow } from './local.ts'
import { CONFIG_NAME, PRIVATE_NAME, keyPaths, withheldPaths } from './private.ts'

export interface SurfaceFile {
  /** Its path in the project, and in the run's copy. A `..` is spelt `__`, so that it stays inside the copy. */
  source: string
  from: string
  hash: string
  bytes: number
  /** The name of the skill that it belongs to. */
  skill?: string
  content: Buffer
  executable: boolean
}

/** A file or folder that was taken for the developer's own, which `product.include` can overrule. */
export interface LeftOut {
  source: string
  why: 'git ignores it' | 'only an evidence command uses it'
}

/** The files at or under the path that a setting names, less what is private. None is an error, unless `optional`. */
export type Gather = (path: string, setting: string, optional?: boolean) => SurfaceFile[]

const MOST_FILES = 20_000
const MOST_MEGABYTES = 200

export function sourceOf(path: string, root: string): string {
  return portablePath(path, root).replace(/(?<=^|\/)\.\.(?=\/|$)/g, '__') || '.'
}

export function createGather(config: Config, fixtures: Set<string>, leftOut: LeftOut[]): Gather {
  const { root, product } = config
  const excluded = matcher(product.exclude)
  const included = matcher(product.include.flatMap((pattern) => [pattern, posix.join(pattern, '**')]))
  const evidence = evidenceFiles(config)
  const keys = keyPaths(config).map(realPath)
  const withheld = new Set(withheldPaths(config))
  const read = new Map<string, SurfaceFile>()
  let total = 0

  function readOnce(from: string, bytes: number, mode: number, setting: string): SurfaceFile {
    const known = read.get(from)
    if (known) return known
    total += bytes
    if (read.size >= MOST_FILES || total > MOST_MEGABYTES * 2 ** 20) {
      throw new QualityLoopError(
        'surface-too-large',
        `${setting}: the surface passes ${MOST_FILES} files or ${MOST_MEGABYTES} MB at ${sourceOf(from, root)}. ` +
          'List what users do not get in product.exclude.',
      )
    }
    const content = readFileSync(from)
    const hash = createHash('sha256').update(content).digest('hex')
    const file = { source: sourceOf(from, root), from, hash, bytes, content, executable: (mode & 0o100) !== 0 }
    read.set(from, file)
    return file
  }

  return (top, setting, optional) => {
    if (!existsSync(top)) {
      throw new QualityLoopError('missing-surface', `${setting}: ${top} does not exist. Paths start from ${root}.`)
    }
    // A fixture inside a skill is that skill's own asset, unless the skill is the whole project.
    const wholeProject = isInside(root, top)
    const isLocal = localBelow(top, config)
    const isWanted = (path: string): boolean => included(portablePath(path, root))
    const isPrivate = (path: string): boolean =>
      PRIVATE_NAME.test(basename(path)) ||
      withheld.has(path) ||
      existsSync(join(path, 'pyvenv.cfg')) ||
      (wholeProject && (fixtures.has(path) || CONFIG_NAME.test(basename(path))))

    function walk(path: string, above: string[]): SurfaceFile[] {
      const stats = statSync(path, { throwIfNoEntry: false })
      if (!stats || (path !== top && isPrivate(path)) || excluded(portablePath(path, root))) return []
      const target = realPath(path)
      if (above.includes(target) || keys.some((key) => isInside(target, key))) return []
      if (path !== top && PRIVATE_NAME.test(basename(target))) return []
      const local = !isWanted(path) && isLocal(path)
      if (stats.isFile() && !local) return [readOnce(path, stats.size, stats.mode, setting)]
      const noted = leftOut.length
      const names = stats.isDirectory() && (!local || product.include.length > 0) ? readdirSync(path).toSorted() : []
      const found = names.flatMap((name) => walk(join(path, name), [...above, target]))
      // A folder that is left out whole is named in place of its files.
      if (local && found.length === 0)
        leftOut.splice(noted, Infinity, { source: sourceOf(path, root), why: 'git ignores it' })
      return found
    }

    const all = walk(top, [])
    const answers = onlyForEvidence(all, new Set([...evidence].filter((path) => !isWanted(path))), { top, root })
    for (const path of answers) leftOut.push({ source: sourceOf(path, root), why: 'only an evidence command uses it' })
    const files = all.filter(({ from }) => !answers.has(from))
    if (files.length > 0 || optional) return files
    throw new QualityLoopError(
      'missing-surface',
      `${setting}: ${top} is empty, or wholly left out by git's ignore rules, scenarios, output, protect or product.exclude.`,
    )
  }
}

function matcher(patterns: string[]): (path: string) => boolean {
  if (patterns.length === 0) return () => false
  const matches = picomatch(
    patterns.map((pattern) => pattern.replace(/\/$/, '')),
    { dot: true },
  )
  return (path) => path !== '' && matches(path)
}
