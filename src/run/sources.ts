// Which of the user's files a room's result can depend on, besides the surface.
import { dirname, isAbsolute, join } from 'node:path'
import ignore from 'ignore'
import { textOf } from '../base/disk.ts'
import { isInside, portablePath } from '../base/paths.ts'
import { filesAt, isBorrowed } from '../base/walk.ts'
import type { Config } from '../config/resolve.ts'
import type { Scenario } from '../scenario/schema.ts'
import { configFor } from '../scenario/settings.ts'

const NEVER_PRODUCT = ['/.*', 'vitest.config.*', 'vite.config.*', 'evals/', '/coverage/', 'quality-loop.*']
const SCRIPT = /\.(?:[cm]?[jt]s|py|rb|sh)$/
const CODE = /\.(?:[cm]?[jt]sx?|py|rb|sh|go|rs|java|kt|swift|cs|php|[ch](?:pp)?)$/
const PAPERWORK = /^(?:(?:README|CHANGELOG|CONTRIBUTING|LICEN[CS]E)(?:\.(?:md|rst|txt))?$|docs?\/)/i
const TEST = /^(?:tests?|spec)\/|(?:^|\/)(?:__tests__\/|test_[^/]*\.py$)|[._](?:test|spec)\.\w+$/

/** The fixtures, pages and scripts that a scenario's settings name: files or folders. */
export function namedBy({ files, swap, screens, evidence, setup, teardown }: Config): string[] {
  return [
    ...[files, swap, ...Object.values(evidence).map((each) => each.files)].flatMap(Object.values),
    ...Object.values(screens).flatMap((screen) => ('page' in screen ? screen.page : screen.terminal)),
    ...Object.values(evidence).flatMap(({ command }) => command),
    ...(setup?.command ?? []),
    ...(teardown ?? []),
  ].filter(isAbsolute)
}

export interface Sources {
  files: string[]
  /** Whether a path would be one of them, if it existed. */
  covers(path: string): boolean
}

/**
 * The source of a product that runs. Nothing says which files a program reads, so it is the whole checkout, less
 * what git ignores and the paths in `others`. With no `build` to remake them, the programs' own folders count too.
 */
export function productSources(config: Config, others: string[]): Sources {
  const { root, product } = config
  const servers = Object.values(product.mcp)
  const words = [
    ...Object.values(product.cli).flat(),
    ...servers.flatMap((server) => ('command' in server ? [server.command, ...server.args] : [])),
    ...(product.start?.command ?? []),
  ]
  const replays = servers.flatMap(({ replay }) => replay ?? [])
  if (words.length === 0 && !product.build) return { files: replays, covers: (path) => replays.includes(path) }

  const apart = new Set([config.scenarios, config.output, ...others, ...servers.flatMap(({ record }) => record ?? [])])
  const ignored = ignore({ ignorecase: false })
    .add(NEVER_PRODUCT)
    .add(textOf(join(root, '.gitignore')))
  const isApart = (path: string): boolean =>
    path !== root && (apart.has(path) || (path !== dirname(path) && isApart(dirname(path))))
  const isSource = (path: string, slash = ''): boolean => !ignored.ignores(portablePath(path, root) + slash)
  const enter = (path: string, name: string): boolean => !isBorrowed(name) && !apart.has(path)
  const checkout = [...filesAt(root, (path, name) => enter(path, name) && isSource(path, '/'))].filter((path) =>
    isSource(path),
  )
  const programs = (product.build ? [] : words.filter((word) => isAbsolute(word) && !isInside(root, word))).map(
    (path) => (SCRIPT.test(path) && !isInside(root, dirname(path)) ? dirname(path) : path),
  )
  const files = [...checkout, ...programs.flatMap((path) => [...filesAt(path, enter)])].filter(
    (path) => !apart.has(path),
  )
  return {
    files: [...new Set([...files, ...replays])],
    covers: (path) =>
      replays.includes(path) ||
      (!isApart(path) &&
        (programs.some((program) => isInside(path, program)) ||
          (path !== root && isInside(path, root) && isSource(path)))),
  }
}

/** Everything outside the project root that a watch must see too. */
export function watchedPaths(config: Config, scenarios: Scenario[]): string[] {
  const { skills, docs, instructions, plugin = config.root } = config.product
  const fixtures = scenarios.flatMap((scenario) => namedBy(configFor(config, scenario)))
  const places = new Set([config.scenarios, ...skills, ...docs, ...instructions, plugin, ...fixtures])
  return [...places].filter((path) => !isInside(path, config.root) && !isInside(config.root, path))
}

/** Whether a file is seldom part of a product. It may be, so it still counts as source. */
export function isAside(path: string, root: string): boolean {
  return [PAPERWORK, TEST].some((pattern) => pattern.test(portablePath(path, root)))
}

export function isCode(path: string): boolean {
  return CODE.test(path)
}
