import type { Cleanup } from '../base/cleanup.ts'
import type { Config } from '../config/resolve.ts'
import { buildProduct } from '../room/preflight.ts'
import { openSite, type Site } from '../room/site.ts'
import { readSurface, type Surface } from '../room/surface.ts'
import { chooseSandbox } from '../sandbox/choose.ts'

/** The surface as a run would find it. */
export async function builtSurface(config: Config): Promise<Surface> {
  await buildProduct(config, new AbortController().signal)
  return readSurface(config)
}

/** A place to try the product in, with no agent. */
export async function spareSite(config: Config, surface: Surface, cleanup: Cleanup): Promise<Site> {
  return openSite({ config, surface, choice: await chooseSandbox(config.sandbox), cleanup })
}
