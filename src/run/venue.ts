import { join } from 'node:path'
import type { AgentHost } from '../agent/seam.ts'
import { createAuditor, type Auditor } from '../audit/audit.ts'
import type { Cleanup } from '../base/cleanup.ts'
import type { Mask } from '../base/mask.ts'
import { allEnded } from '../base/promises.ts'
import type { Config } from '../config/resolve.ts'
import { whyNotSaved } from '../files/binary.ts'
import { maskFor } from '../room/secrets.ts'
import { openSite, type Site } from '../room/site.ts'
import { saveSurface, type Surface, type SurfaceFile } from '../surface/surface.ts'
import { chooseSandbox } from '../sandbox/choose.ts'
import { createTheatre, type Theatre } from '../screen/theatre.ts'
import { agentHost } from '../scripted/host.ts'
import { spaceOut } from './space-out.ts'

/** What all of a run's rooms share. */
export interface Venue {
  site: Site
  host: AgentHost
  theatre: Theatre
  auditor: Auditor
  mask: Mask
  /** The run's copy of the surface. */
  surfaceDir: string
  /** Spaces out work that is done ahead of need. Returns the function that withdraws it. */
  inTurn(work: () => void): () => void
}

export async function openVenue(
  config: Config,
  surface: Surface,
  runDir: string,
  mask: Mask,
  cleanup: Cleanup,
): Promise<Venue> {
  // No scenario's name starts with "_".
  const surfaceDir = join(runDir, '_surface')
  const given = maskFor(config, {})
  const files = await Promise.all(surface.files.map((file) => withoutSecrets(file, mask, given)))
  const [choice, host] = await allEnded([
    chooseSandbox(config.sandbox),
    agentHost(config, cleanup),
    saveSurface({ ...surface, files }, surfaceDir),
  ])
  const site = await openSite({ config, surface, choice, cleanup })
  // The audit must know the very text that rooms were given, so where the copy is masked it gets one of its own.
  const exact = files.every((file, index) => file === surface.files[index]) ? surfaceDir : site.newFolder()
  if (exact !== surfaceDir) await saveSurface(surface, exact)
  const theatre = createTheatre()
  cleanup.add('close the browser', () => theatre.close())
  return {
    site,
    host,
    theatre,
    mask,
    surfaceDir,
    inTurn: spaceOut(),
    auditor: createAuditor(config, { surfaceDir: exact, roomsDir: site.dir, fixtures: surface.fixtures }),
  }
}

/** Searching inside a binary is slow, so it is done only for the secrets that the product is `given`. */
async function withoutSecrets(file: SurfaceFile, mask: Mask, given: Mask): Promise<SurfaceFile> {
  const why = file.content.includes(0) && (await whyNotSaved(file.content, given))
  const text = file.content.toString()
  const masked = why || mask(text)
  return masked === text ? file : { ...file, content: Buffer.from(masked) }
}
