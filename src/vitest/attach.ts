import { escapePath, glob } from 'tinyglobby'
import type { TestProject, Vitest, VitestPluginContext } from 'vitest/node'
import { portablePath } from '../base/paths.ts'
import { resolveConfig, type Config } from '../config/resolve.ts'
import { chooseSandbox } from '../sandbox/choose.ts'
import { excludedByFlag } from './filters.ts'
import { Host } from './host.ts'
import { addRelated } from './related.ts'
import { ScenarioReporter } from './reporter.ts'
import { handleCancel, handleSignals } from './signals.ts'

const PASS_OR_FAIL = ['default', 'agent', 'minimal']
const MARKDOWN = '**/*.{md,MD,markdown}'

/** Sets the host, the reporter and the watch up in a Vitest that was asked for our project. */
export async function attach({ vitest, project }: VitestPluginContext, options: unknown): Promise<Host> {
  const host = new Host(shareOfShard(resolveConfig(options, project.config.root), vitest))
  // The sandbox proves itself once a process, which it can do while Vitest starts. Rooms report a failure.
  if (!vitest.config.mergeReports) chooseSandbox(host.config.sandbox).catch(() => {})
  await host.load()
  await declareScenarios(project, host)
  // Flags on the command line would otherwise pay for a room twice, or move the runner out of the host's reach.
  Object.assign(project.config, { retry: 0, pool: 'threads', isolate: false })
  project.provide('qualityLoopChannel', host.channelName)
  await addRelated(vitest, host)

  const isAlone = vitest.projects.length === 1
  if (isAlone) setUnitRulesAside(vitest)
  const { reporters } = vitest.config
  const chosen = 'reporter' in vitest.config && vitest.config.reporter !== undefined
  const kept = reporters.filter(
    (entry) => !(isAlone && !chosen && Array.isArray(entry) && PASS_OR_FAIL.includes(entry[0])),
  )
  const watch = vitest.config.watch ? new (await import('./watch.ts')).Watch(vitest, project, host) : undefined
  const reporter = new ScenarioReporter(vitest, project, host, {
    speaksForVitest: kept.length < reporters.length,
    watch,
  })
  reporters.splice(0, reporters.length, ...kept, reporter)

  const releaseSignals = handleSignals(vitest, host)
  const releaseCancel = handleCancel(vitest, host)
  vitest.onClose(async () => {
    watch?.close()
    releaseCancel()
    await host.close()
    releaseSignals()
  })
  return host
}

/** The root config is written for unit tests, and with none in the run it would give the wrong exit status. */
function setUnitRulesAside({ config }: Vitest): void {
  // No code of the project runs here, so the user's report would be replaced by one of 0%, which fails any threshold.
  config.coverage.enabled = false
  const mayBeNone = config.changed || config.related || config.shard || config.mergeReports
  if (!mayBeNone && !process.argv.some((word) => /^--pass-?with-?no-?tests/i.test(word))) config.passWithNoTests = false
}

function shareOfShard(config: Config, vitest: Vitest): Config {
  return { ...config, budget: config.budget / (vitest.config.shard?.count ?? 1) }
}

async function declareScenarios(project: TestProject, host: Host): Promise<void> {
  const { root, scenarios } = host.config
  const pattern = (path: string): string => escapePath(portablePath(path, root))
  const markdown = await glob(MARKDOWN, { cwd: scenarios, absolute: true, dot: true, ignore: ['**/node_modules'] })
  project.config.include = [`${pattern(scenarios) || '.'}/${MARKDOWN}`]
  const others = markdown.filter((path) => !host.fileAt(path)).map(pattern)
  project.config.exclude = ['**/node_modules/**', ...others, ...excludedByFlag(project.vitest)]
  const tags = new Set(host.files.flatMap(({ path }) => host.describe(path)?.tags ?? []))
  for (const { name } of project.config.tags) tags.delete(name)
  project.config.tags.push(...[...tags].map((name) => ({ name })))
}
