import { mkdirSync, statSync, writeFileSync } from 'node:fs'
import { isAbsolute, join } from 'node:path'
import { quote } from 'shell-quote'
import { QualityLoopError } from '../../base/error.ts'
import { isInside } from '../../base/paths.ts'
import type { Command } from '../../base/process.ts'
import { unlessAborted } from '../../base/promises.ts'
import type { Config } from '../../config/resolve.ts'
import type { Enclosure } from '../../sandbox/seam.ts'
import { checkoutOf, outermost } from './checkout.ts'
import { withoutFetching } from './fetched.ts'
import type { RoomPlan } from '../furnish.ts'
import { fromOwnCopy, packageOf } from './own-copy.ts'
import { privateFilesIn } from './private-files.ts'
import { keyPaths } from '../../surface/private.ts'
import { browserCaches, findProgram, installationOf, merge, runtimeOf, toolchainAt, type Runtime } from './runtime.ts'
import { serversOf } from '../../surface/servers.ts'
import { checkInterpreter, checkScript } from './script.ts'
import { checkExposed, specFor } from './side.ts'
import type { Site } from '../site.ts'

/** Where the product's CLI and MCP servers run. */
export interface ProductSide {
  enclosure: Enclosure
  /** What really runs for a setting such as `product.cli.greet`, filled in. */
  command(setting: string): Command
  /** The command, run on this side with more variables. */
  launcher(command: Command, env?: Record<string, string>): Command
  /** The installed packages that the product is, which the agent must not read. */
  packages: string[]
  /** The fixtures that it cannot open. */
  hidden: string[]
}

interface Layout extends Runtime {
  commands: Record<string, string[]>
  checkout: string[]
}

/** Nothing, for a product that has no command to run. `surface` is where the room's skills and docs lie. */
export async function openProductSide(
  plan: RoomPlan,
  ports: number[],
  surface: string[],
  declared = commandsOf(plan.config, plan.site),
): Promise<ProductSide | undefined> {
  const { site, config, folders, fill, cleanup, signal } = plan
  const { product } = config
  if (Object.keys(declared).length === 0) return undefined
  const layout = await unlessAborted(
    site.once(['product side', declared], () => locate(declared, config, site)),
    signal,
  )
  const words = Object.values(layout.commands).flat().filter(isAbsolute)
  const needed = [config.root, ...words, ...product.paths]
  const isNeeded = (path: string): boolean => needed.some((word) => isInside(word, path))
  const variables = join(folders.scratch, 'variables')
  const copies = join(folders.scratch, 'copies')
  for (const folder of [variables, copies]) mkdirSync(folder, { mode: 0o700 })
  const commands = { ...layout.commands }
  for (const [setting, command] of Object.entries(commands)) {
    if (setting.startsWith('product.')) checkScript(setting, command.map(fill), folders.work)
    if (setting.startsWith('product.mcp.')) commands[setting] = await fromOwnCopy(command, join(copies, setting))
  }
  const browsers = browserCaches()
  const hidden = site.surface.fixtures.filter((path) => !isNeeded(path))

  const spec = specFor(
    {
      name: 'product',
      read: [...outermost([...layout.checkout, ...layout.paths]), ...surface, variables, ...Object.values(browsers)],
      hide: [
        ...[...privateFilesIn(layout.checkout, config), join(config.root, 'evals')].filter((path) => !isNeeded(path)),
        ...keyPaths(config),
      ],
      needed,
      bins: layout.bins,
      env: { ...browsers, ...product.env },
      network: product.network,
      ports,
    },
    plan,
  )
  // A product that needs one of them must fail by its name, and not on empty text.
  spec.mounts.push(...hidden.map((path) => ({ path, access: 'hide' as const, loud: true })))
  spec.mounts.push({ path: copies, access: 'write' })
  const enclosure = await site.choice.sandbox.enclose(spec)
  cleanup.add("close the room's product side", () => enclosure.close())

  let files = 0
  return {
    enclosure,
    hidden,
    packages: words.flatMap((word) => packageOf(word) ?? []),
    command: (setting) => (commands[setting] ?? []).map(fill),
    launcher(command, env = {}) {
      if (Object.keys(env).length === 0) return [enclosure.launcher, ...command]
      // Through a file, since other users of this machine can read a command line.
      const file = join(variables, String(++files))
      writeFileSync(
        file,
        Object.entries(env)
          .map(([name, value]) => `export ${name}=${quote([value])}\n`)
          .join(''),
      )
      return [enclosure.launcher, '/bin/sh', '-c', '. "$0" && exec "$@"', file, ...command]
    },
  }
}

function commandsOf(config: Config, site: Site): Record<string, string[]> {
  const { cli, probe } = config.product
  const servers = serversOf(config, site.surface)
  const commands = [
    ...Object.entries(cli).map(([name, command]) => [`product.cli.${name}`, command] as const),
    ...servers.flatMap(({ setting, settings }) =>
      'url' in settings || settings.replay ? [] : [[setting, [settings.command, ...settings.args]] as const],
    ),
  ]
  // A run that only replays has no account to probe.
  const replayOnly = commands.length === 0 && servers.length > 0 && servers.every(({ settings }) => settings.replay)
  const probes = probe && !replayOnly ? [['product.probe', throughCli(probe, config)] as const] : []
  return Object.fromEntries([...commands, ...probes].map(([setting, command]) => [setting, [...command]]))
}

/** A command may call the product's CLI by the name that the room knows it by. */
export function throughCli([name = '', ...args]: string[], { product }: Config): string[] {
  return [...(Object.hasOwn(product.cli, name) ? product.cli[name]! : [name]), ...args]
}

async function locate(declared: Record<string, string[]>, config: Config, { signal }: Site): Promise<Layout> {
  const { root, product } = config
  checkExposed('product.paths', product.paths, config)
  const own = merge([...product.paths, join(root, 'node_modules')].map(toolchainAt))
  const runtimes = [own]
  const commands: Layout['commands'] = {}
  for (const [setting, command] of Object.entries(declared)) {
    const [name = '', ...args] = await withoutFetching(command, { setting, cwd: root, signal })
    const program = await findProgram(name, own.bins, root)
    if (!program) {
      const advice = 'Install it, or list the folder that holds it in product.paths.'
      throw new QualityLoopError(
        'missing-program',
        `${setting}: "${name}" was not found, or is not executable. ${advice}`,
      )
    }
    await checkInterpreter(setting, program, own.bins, root)
    commands[setting] = [program, ...args]
    const named = args.filter((arg) => isAbsolute(arg) && statSync(arg, { throwIfNoEntry: false })?.isFile())
    runtimes.push(await runtimeOf(program, own.bins, root), { paths: named.flatMap(installationOf), bins: [] })
  }
  runtimes.push(await runtimeOf(process.execPath, [], root))
  const checkout = outermost([...checkoutOf(config), ...(product.plugin ? [product.plugin] : [])])
  return { ...merge(runtimes), commands, checkout }
}
