import { realPath } from '../base/paths.ts'
import type { Config } from '../config/resolve.ts'
import type { Reach, RoomRecord } from '../record/schema.ts'
import { KnownText } from './known.ts'
import { namedReach } from './named.ts'
import { Trail, type Footprint } from './trail.ts'
import { unnamedBreaches } from './unnamed.ts'
import { runZones, Territory, type Zone } from './zones.ts'

export interface Auditor {
  /** At most one reach a step, in order. Call it once the agent has ended, while the room's folders still exist. */
  audit(record: RoomRecord, options?: { setAside?: string[] }): Promise<Reach[]>
}

/** One for a run. `roomsDir` holds every room's folders. */
export function createAuditor(
  config: Config,
  { surfaceDir, roomsDir, fixtures = [] }: { surfaceDir: string; roomsDir: string; fixtures?: string[] },
): Auditor {
  let zones: Zone[] | undefined
  return {
    async audit(record, { setAside = [] } = {}) {
      zones ??= runZones(config, roomsDir, fixtures)
      const territory = new Territory(zones, record.given, roomsDir, setAside)
      const trail = new Trail(record.given, territory)
      const known = new KnownText(record, config, surfaceDir, territory)
      const scene = { record, root: config.root, territory, links: trail.links, known }

      const reaches = new Map<number, Reach>()
      const unproven: Footprint[] = []
      for (const step of record.steps) {
        const footprint = await trail.follow(step)
        const reach = await namedReach(footprint, scene)
        if (reach) reaches.set(step.n, reach)
        else known.learn(footprint)
        if (reach?.outcome !== 'breach') unproven.push(footprint)
      }
      for (const breach of await unnamedBreaches(unproven, scene, realPath(config.scenarios))) {
        reaches.set(breach.step, breach)
      }
      return [...reaches.values()].toSorted((a, b) => a.step - b.step)
    },
  }
}
