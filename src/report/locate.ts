import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { isInside, portablePath } from '../base/paths.ts'
import type { Finding, Findings } from '../findings/published.ts'
import { placeOf, type Place } from '../findings/select.ts'

/** The line that CI should point at: the place to fix if that is a real file, else the scenario that showed it. */
export function locate({ where, scenario }: Finding, { rooms }: Findings, root: string): Required<Place> {
  const place = placeOf(where)
  if (place && existsSync(join(root, place.file)))
    return { file: inRepository(place.file, root), line: place.line ?? 1 }
  return { file: inRepository(rooms.find((room) => room.scenario === scenario)?.file ?? scenario, root), line: 1 }
}

/** GitHub reads paths from the top of the repository, and the project may lie below that. */
export function inRepository(file: string, root: string): string {
  const top = process.env.GITHUB_WORKSPACE
  return top && isInside(root, top) ? portablePath(join(root, file), top) : file
}
