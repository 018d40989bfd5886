import { cp, rm } from 'node:fs/promises'
import { join, relative } from 'node:path'
import { z } from 'zod'
import { readJson, saveJson } from '../base/disk.ts'
import { startsOneOf } from '../findings/checks/call.ts'
import { roomResultSchema, type Basis, type RoomResult } from '../findings/schema.ts'
import { loadRecord, saveRecord, surfaceDir, type SavedRoom } from '../record/store.ts'
import { fillScenario } from '../scenario/fill.ts'
import { serversOf } from '../surface/servers.ts'
import { wantsShell, type Surface } from '../surface/surface.ts'
import { digest } from './digest.ts'
import type { Booking } from './plan.ts'

const pointerSchema = z.object({ version: z.literal(1), dir: z.string() })

/** Where the newest room with exactly these inputs is noted. The criteria are left out: the room never saw them. */
export function pointerFile(
  { seat, config, scenario }: Booking,
  { product, task, skills }: Basis,
  surface: Surface,
): string {
  // All that a baseline gets of a skill is the shell for its scripts, unless a program of the product reads the skill.
  const { cli, start } = config.product
  const hasPrograms = start !== undefined || Object.keys(cli).length + serversOf(config, surface).length > 0
  // The skill's scripts also decide which checks it is spared.
  const files = surface.files.map(({ source }) => source)
  const spared = scenario.checks.filter((check) => 'called' in check && startsOneOf(check.called, files, []))
  const given = seat.arm === 'baseline' && !hasPrograms ? [wantsShell(config, surface), spared] : skills
  return join(config.output, 'reuse', `${digest(product, task, given, seat)}.json`)
}

export function noteForReuse(pointer: string, { dir }: RoomResult): Promise<void> {
  return saveJson(pointer, { version: 1, dir })
}

/** The room that a pointer names. One that was pruned or is damaged is simply not there to reuse. */
export async function findEarlier(output: string, pointer: string): Promise<RoomResult | undefined> {
  return readJson(pointer, pointerSchema)
    .then(({ dir }) => loadResult(join(output, dir)))
    .catch(() => undefined)
}

export function loadResult(dir: string): Promise<RoomResult> {
  return readJson(join(dir, 'result.json'), roomResultSchema)
}

/** Copies an earlier record into this run, under the scenario's present criteria. With no `surface`, it keeps its own. */
export async function adopt(from: string, dir: string, { scenario }: Booking, surface?: string): Promise<SavedRoom> {
  const earlier = await loadRecord(from)
  const { record } = earlier
  await cp(from, dir, { recursive: true, verbatimSymlinks: true })
  await rm(join(dir, 'result.json'), { force: true })
  const own = join(dir, '_surface')
  if (!surface) await cp(surfaceDir(earlier), own, { recursive: true })
  const { criteria, alwaysNotes } = fillScenario(scenario, { ...record.variant, room: record.id })
  const room = {
    dir,
    record: {
      ...record,
      surface: relative(dir, surface ?? own),
      scenario: { ...record.scenario, criteria, alwaysNotes },
    },
  }
  await saveRecord(room)
  return room
}
