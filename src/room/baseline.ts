// A baseline that has the skill after all measures the skill against itself.
import { basename } from 'node:path'
import { textOf } from '../base/disk.ts'
import { QualityLoopError } from '../base/error.ts'
import { portablePath } from '../base/paths.ts'
import { filesAt } from '../base/walk.ts'
import type { Step } from '../record/schema.ts'
import { namesDeclared } from '../surface/front-matter.ts'
import type { Surface } from '../surface/surface.ts'
import type { Folders } from './site.ts'

/** Throws if the room starts with a copy of a skill, which some agents would load unasked. */
export function checkBaseline({ work, home }: Folders, surface: Surface): void {
  if (surface.skills.length === 0) return
  const copies = [work, home].flatMap((top) => [...filesAt(top)]).filter((path) => basename(path) === 'SKILL.md')
  for (const path of copies) {
    const skill = skillIn(textOf(path), surface)
    if (!skill) continue
    const place = path.startsWith(`${work}/`) ? portablePath(path, work) : `~/${portablePath(path, home)}`
    throw new QualityLoopError(
      'bad-baseline',
      `The baseline would have the skill ${skill}, at ${place}. Take that copy out of "files" or "setup": the other rooms get the skill from the product.`,
    )
  }
}

/** Why a baseline room is not measured, if it came by a skill as it worked. */
export function skillSeen(steps: Step[], surface: Surface): string | undefined {
  for (const { n, output } of steps) {
    const skill = skillIn(output, surface)
    if (skill)
      return `Step ${n} showed the baseline the skill ${skill}, so it is no baseline. Keep the skill out of what the product prints or installs and of room.paths, or turn "baseline" off.`
  }
  return undefined
}

/** By its front matter. Its other words may also be those of the CLI's help, which a baseline is meant to have. */
function skillIn(text: string, { skills }: Surface): string | undefined {
  const names = /\bdescription:/.test(text) ? namesDeclared(text) : []
  return skills.find(({ name, description }) => names.includes(name) && text.includes(description.slice(0, 12)))?.name
}
