import { posix } from 'node:path'
import { within, type Change } from './diff.ts'
import { isProse } from './kinds.ts'

/** Whether a path is something that the product's users get. */
export function surfaceTest({ surface, scenarios, files, unchanged = [] }: Change): (path: string) => boolean {
  if (surface) return within(surface)
  const skills = [...files, ...unchanged].filter(({ path }) => posix.basename(path) === 'SKILL.md')
  const inSkill = within(skills.map(({ path }) => posix.dirname(path)))
  return (path) => inSkill(path) || (scenarios !== undefined && isProse(path))
}
