import { existsSync, statSync, symlinkSync } from 'node:fs'
import { basename, delimiter, dirname, join } from 'node:path'
import type { Workplace } from '../../agent/seam.ts'
import { QualityLoopError } from '../../base/error.ts'
import { isInside, realPath } from '../../base/paths.ts'
import type { Config } from '../../config/resolve.ts'
import { outermost } from './checkout.ts'
import type { RoomPlan } from '../furnish.ts'
import { keyPaths } from '../../surface/private.ts'
import { privateFilesIn } from './private-files.ts'
import type { ProductSide } from './product-side.ts'
import { merge, runtimeOf, toolchainAt, type Runtime } from './runtime.ts'
import { checkExposed, specFor } from './side.ts'
import { variablesFor } from './variables.ts'

export interface AgentSideOptions {
  /** Where the skills and docs lie, and the programs among them. */
  surface: Runtime
  product: ProductSide | undefined
  /** Put the product's CLI on PATH. */
  lend: boolean
  /** Share a loopback with the product side, which must not have been used yet. */
  beside?: boolean
  ports: number[]
  /** What the agent's own program needs inside. */
  programFiles?: string[]
}

export type Confinement = NonNullable<Workplace['confinement']>

/** Where the agent's shell commands and the product's hooks run. */
export async function openAgentSide(plan: RoomPlan, options: AgentSideOptions): Promise<Confinement> {
  const { site, config, cleanup } = plan
  const { room, root } = config
  const { surface, product, lend, beside, ports, programFiles = [] } = options
  const cli = Object.keys(config.product.cli).map((name) => [name, product!.command(`product.cli.${name}`)] as const)
  const loan =
    lend && cli.length > 0
      ? await product!.enclosure.lend(Object.fromEntries(cli), await variablesFor(plan))
      : undefined
  const tools = await site.once(['agent side', room.paths], () => toolchains(config))
  const isExposed = (path: string): boolean => tools.paths.some((exposed) => isInside(exposed, path))
  const wholeProject = room.paths.some((exposed) => isInside(root, exposed))
  const privateFiles = wholeProject ? privateFilesIn([root], config) : []
  // The checkout is named too, for a project that lives among the system's own folders.
  const unseen = [root, ...(product?.packages ?? []), ...site.surface.fixtures, ...privateFiles]
  const modules = room.paths.filter((path) => basename(path) === 'node_modules')
  const packageLinks = linkPackages(modules[0], [plan.folders.root, ...surface.paths.map(dirname)])
  const spec = specFor(
    {
      name: 'agent',
      read: [...tools.paths, ...surface.paths, ...programFiles, ...packageLinks],
      hide: [...unseen.filter((path) => (path === root ? !wholeProject : !isExposed(path))), ...keyPaths(config)],
      needed: [root, ...tools.paths],
      bins: [...(loan ? [loan.bin] : []), ...surface.bins, ...tools.bins],
      env: { NODE_PATH: modules.join(delimiter) || undefined, ...room.env },
      network: room.network,
      ports,
    },
    plan,
  )
  spec.mounts.push(...(loan?.mounts ?? []))
  const { sandbox } = site.choice
  const enclosure = await sandbox.enclose({ ...spec, neighbour: beside ? product?.enclosure : undefined })
  cleanup.add("close the room's agent side", () => enclosure.close())
  return { sandbox, spec, enclosure }
}

/** The agent's file tools run outside the enclosure, so they get only those of `room.paths` with nothing to hide. */
export function readableToolchains({ config, site }: RoomPlan, product: ProductSide | undefined): string[] {
  const hidden = [config.root, ...keyPaths(config), ...site.surface.fixtures, ...(product?.packages ?? [])].map(
    realPath,
  )
  return config.room.paths.filter(
    (path) =>
      statSync(path, { throwIfNoEntry: false })?.isDirectory() &&
      !hidden.some((each) => isInside(each, realPath(path))),
  )
}

/** `import` ignores NODE_PATH, but looks in each folder above a script. */
function linkPackages(modules: string | undefined, above: string[]): string[] {
  if (!modules) return []
  const links = above.map((folder) => join(folder, 'node_modules'))
  for (const link of links) if (!existsSync(link)) symlinkSync(modules, link)
  return links
}

async function toolchains(config: Config): Promise<Runtime> {
  const { room, root } = config
  const missing = room.paths.find((path) => !existsSync(path))
  if (missing)
    throw new QualityLoopError('bad-config', `room.paths: ${missing} does not exist. Create it, or take it out.`)
  checkExposed('room.paths', room.paths, config)
  // Node counts as a system program, also under a version manager.
  const { paths, bins } = merge([...room.paths.map(toolchainAt), await runtimeOf(process.execPath, [], root)])
  return { paths: outermost(paths), bins }
}
