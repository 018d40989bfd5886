import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { project } from '../support/project.ts'

/** A project with quality-loop and Vitest installed, and no config but what `files` holds. */
export function bareProject(files: Record<string, string>) {
  const made = project(files, { product: {} })
  if (!files['vitest.config.mjs']) rmSync(join(made.dir, 'vitest.config.mjs'))
  return made
}
