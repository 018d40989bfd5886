import { join } from 'node:path'
import type { AgentHost } from '../agent/seam.ts'
import { createAuditor, type Auditor } from '../audit/audit.ts'
import type { Cleanup } from '../base/cleanup.ts'
import { createMask, credentialsIn, type Mask } from '../base/mask.ts'
import type { Config } from '../config/resolve.ts'
import { secretsOf } from '../room/secrets.ts'
import { openSite, type Site } from '../room/site.ts'
import { saveSurface, type Surface } from '../room/surface.ts'
import { chooseSandbox } from '../sandbox/choose.ts'
import { createTheatre, type Theatre } from '../screen/stage.ts'
import { agentHost } from '../scripted/host.ts'

/** What all of a run's rooms share. */
export interface Venue {
  site: Site
  host: AgentHost
  theatre: Theatre
  auditor: Auditor
  mask: Mask
  /** The run's copy of the surface. */
  surfaceDir: string
}

export async function openVenue(config: Config, surface: Surface, runDir: string, cleanup: Cleanup): Promise<Venue> {
  // No scenario's name starts with "_".
  const surfaceDir = join(runDir, '_surface')
  const mask = maskFor(config)
  const [choice, host] = await Promise.all([
    chooseSandbox(config.sandbox),
    agentHost(config, cleanup),
    saveSurface(surface, surfaceDir),
  ])
  const site = await openSite({ config, surface, choice, cleanup })
  const theatre = createTheatre()
  cleanup.add('close the browser', () => theatre.close())
  return { site, host, theatre, mask, surfaceDir, auditor: createAuditor(config, { surfaceDir, roomsDir: site.dir }) }
}

export function maskFor(config: Config): Mask {
  return createMask({ ...credentialsIn(process.env), ...credentialsIn(config.room.env), ...secretsOf(config) })
}
