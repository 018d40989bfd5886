import { existsSync, realpathSync } from 'node:fs'
import { dirname, join, relative, sep } from 'node:path'
import { isInside, packageRoot } from '../base/paths.ts'
import type { Config } from '../config/resolve.ts'
import type { Given } from '../record/schema.ts'

/** A place that no room may read. */
export interface Zone {
  path: string
  /** In words, such as "the scenarios". */
  what: string
  /** The product runs from here, so its side of the sandbox can see it. */
  productSees?: boolean
  /** It holds what other rooms made of the same task, so finding the same text here proves nothing. */
  alike?: boolean
}

const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib64', '/etc', '/dev', '/proc', dirname(dirname(process.execPath))]

/** What is protected from every room of a run. */
export function runZones(config: Config, roomsDir: string): Zone[] {
  const code = (what: string) => (path: string) => ({ path, what, productSees: true })
  const zones: Zone[] = [
    { path: config.scenarios, what: 'the scenarios' },
    { path: config.output, what: "the run's records", alike: true },
    { path: roomsDir, what: 'another room', alike: true },
    ...config.protect.map((path) => ({ path, what: 'a path in `protect`' })),
    ...[config.root, ...repositoryAround(config.root)].map(code('the checkout')),
    ...productHomes(config).map(code('the installed product')),
    { path: packageRoot, what: 'the installed quality-loop' },
  ]
  return zones.map((zone) => ({ ...zone, path: real(zone.path) }))
}

/** The file system as one room may use it. Where places nest, the deepest decides. */
export class Territory {
  readonly zones: Zone[]
  /** The folders that the room was given. */
  readonly own: string[]
  readonly #open: string[]

  constructor(zones: Zone[], given: Given, roomsDir: string, setAside: string[]) {
    this.zones = [...setAside.map((path) => ({ path: real(path), what: 'a set-aside file' })), ...zones]
    this.own = [...new Set([given.work, given.home, ...given.folders].map(real))]
    const [name = ''] = relative(real(roomsDir), real(given.work)).split(sep)
    this.#open = [...this.own, ...SYSTEM, ...(name === '..' ? [] : [join(real(roomsDir), name)])]
  }

  /** Opens a file that the agent itself made, wherever it lies. */
  open(path: string): void {
    this.#open.push(path)
  }

  isOwn(path: string): boolean {
    return this.own.some((folder) => holds(folder, path))
  }

  zoneOf(path: string): Zone | undefined {
    const [zone] = this.zones.filter((each) => holds(each.path, path)).toSorted((a, b) => b.path.length - a.path.length)
    return zone && !this.#open.some((open) => holds(open, path) && holds(zone.path, open)) ? zone : undefined
  }

  zonesUnder(folder: string): Zone[] {
    return this.zones.filter((zone) => holds(folder, zone.path))
  }

  /** Whether a sandbox has to show this folder, empty, on the way to one of the room's own. */
  leadsToOwn(folder: string): boolean {
    return this.own.some((path) => holds(folder, path))
  }
}

// The first test is there for speed: every word of every command comes this way.
function holds(folder: string, path: string): boolean {
  return path.startsWith(folder) && isInside(path, folder)
}

export function real(path: string): string {
  return existsSync(path) ? realpathSync.native(path) : path
}

function repositoryAround(folder: string): string[] {
  const parent = dirname(folder)
  if (parent === folder) return []
  return existsSync(join(folder, '.git')) ? [folder] : repositoryAround(parent)
}

/** The installed packages that the product's commands start, and whatever else only the product is given. */
function productHomes({ product, root }: Config): string[] {
  const servers = Object.values(product.mcp).map((server) => ('url' in server ? [] : [server.command, ...server.args]))
  const packages = [...Object.values(product.cli), ...servers]
    .flat()
    .flatMap((word) => [word, join(root, 'node_modules', '.bin', word), join(root, 'node_modules', word)])
    .filter((path) => path.startsWith(sep) && existsSync(path))
    .flatMap((path) => /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/.exec(real(path)) ?? [])
  const skills = [...product.skills, ...product.docs, ...(product.plugin ? [product.plugin] : [])]
  return [...new Set([...packages, ...product.paths, ...skills.filter((path) => !isInside(path, root))])]
}
