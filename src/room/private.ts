// What a room must not learn from, wherever it lies.
import { join } from 'node:path'
import type { Config } from '../config/resolve.ts'

/** Files and folders of these names are never part of the surface. */
export const PRIVATE_NAME = /^(?:evals|\.git|node_modules|__pycache__|\.DS_Store|\.env.*)$/

/** Our own settings live here, with whatever tokens and scripts the user wrote into them. */
export const CONFIG_NAME = /^vitest\.(?:config|workspace)\./

/** The scoring key, and the records that quote it. No setting exposes these. */
export function keyPaths({ scenarios, output, protect, product }: Config): string[] {
  const skills = [...product.skills, ...(product.plugin ? [product.plugin] : [])]
  return [scenarios, output, ...protect, ...skills.map((folder) => join(folder, 'evals'))]
}

/** What the config gives to rooms, screens and checks, or keeps for replay. */
export function fixturePaths({ root, files, swap, screens, evidence, product }: Config): string[] {
  return [
    join(root, 'fixtures'),
    ...[files, swap, ...Object.values(evidence).map((command) => command.files)].flatMap(Object.values),
    ...Object.values(screens).flatMap((screen) => ('page' in screen ? [screen.page] : [])),
    ...Object.values(product.mcp).flatMap(({ record, replay }) => record ?? replay ?? []),
  ]
}
