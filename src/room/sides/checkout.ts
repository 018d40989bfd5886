import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { ancestors, isInside, realPath } from '../../base/paths.ts'
import type { Config } from '../../config/resolve.ts'
import { holdsHome } from './runtime.ts'

/** The folders that the product's own code loads from: the project or its workspace, and the packages it links to. */
export function checkoutOf({ root }: Config): string[] {
  const workspace = ancestors(root).find(
    (folder) =>
      !holdsHome(folder) && (existsSync(join(folder, 'pnpm-workspace.yaml')) || manifestOf(folder).workspaces),
  )
  // Under `fix` an agent wrote this manifest, so a name must not lead elsewhere.
  const names = Object.keys(manifestOf(root).dependencies ?? {}).filter((name) => !name.includes('..'))
  const linked = names.map((name) => join(root, 'node_modules', name))
  const packages = linked.filter(existsSync).map(realPath)
  const folders = new Set([root, ...packages].flatMap(ancestors))
  const modules = [...folders].map((folder) => join(folder, 'node_modules')).filter(existsSync)
  return outermost([workspace ?? root, ...packages, ...modules, ...modules.map(realPath)])
}

export function outermost(paths: string[]): string[] {
  const unique = [...new Set(paths)]
  return unique.filter((path) => !unique.some((other) => other !== path && isInside(path, other)))
}

export interface Manifest {
  workspaces?: unknown
  dependencies?: object
  devDependencies?: object
  peerDependencies?: object
  scripts?: { build?: string }
}

export function manifestOf(folder: string): Manifest {
  try {
    return JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8')) as object
  } catch {
    return {}
  }
}
