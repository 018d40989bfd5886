import { mkdir, realpath, stat } from 'node:fs/promises'
import { dirname, join, relative, sep } from 'node:path'
import { ifMissing } from '../base/error.ts'
import { isInside } from '../base/paths.ts'
import type { Slot } from './slot.ts'
import { badSwap, overlap, stateFolder, type SwapTarget } from './swap-targets.ts'

export interface Planned extends SwapTarget {
  slot: Slot
}

/** Decides where each original will wait, and refuses a plan that would show it to the room. Moves nothing. */
export async function planSwap(targets: SwapTarget[], id: string, visible: string[]): Promise<Planned[]> {
  await mkdir(stateFolder(), { recursive: true, mode: 0o700 })
  const state = await realpath(stateFolder())
  const inSight = await Promise.all(visible.map(async (path) => (await realpath(path).catch(ifMissing)) ?? path))
  const plan: Planned[] = []
  for (const [n, target] of targets.entries()) {
    const slot = await planSlot(target.path, state, `${id}-${n + 1}`)
    if (overlap(slot.path, state)) throw badSwap(target.key, `overlaps ${state}. Name a narrower path.`)
    const twin = plan.find((other) => overlap(other.slot.path, slot.path))
    if (twin) throw badSwap(target.key, `overlaps "${twin.key}" through a link. Keep one of the two.`)
    const shown = inSight.find((folder) => isInside(slot.aside, folder))
    if (shown) {
      throw badSwap(
        target.key,
        `would be set aside in ${slot.aside}, and the room can see ${shown}. Narrow room.paths or product.paths.`,
      )
    }
    plan.push({ ...target, slot })
  }
  return plan
}

export function clash(a: Slot, b: Slot): boolean {
  return overlap(a.region, b.region) || overlap(a.asked, b.asked)
}

async function planSlot(asked: string, state: string, id: string): Promise<Slot> {
  const above = await nearestFolder(dirname(asked))
  const rest = relative(above.spelt, asked)
  const [first = ''] = rest.split(sep)
  // Away from its own folder if it can be: a product may list that folder, or empty it.
  const sameDisk = (await stat(above.real)).dev === (await stat(state)).dev
  const at = (use: string): string => (sameDisk ? join(state, use, id) : join(above.real, `.quality-loop-${use}-${id}`))
  return { asked, path: join(above.real, rest), region: join(above.real, first), aside: at('aside'), keep: at('kept') }
}

async function nearestFolder(spelt: string): Promise<{ spelt: string; real: string }> {
  const real = await realpath(spelt).catch(ifMissing)
  return real ? { spelt, real } : nearestFolder(dirname(spelt))
}
