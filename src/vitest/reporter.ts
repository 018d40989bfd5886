import { setTimeout } from 'node:timers/promises'
import type { SerializedError } from 'vitest'
import type { Reporter, TestModule, TestProject, TestRunEndReason, TestSpecification, Vitest } from 'vitest/node'
import { onFreeCore } from '../base/cores.ts'
import { messageOf } from '../base/error.ts'
import type { FinishedRun } from '../history/conclude.ts'
import { displayOf, LiveView } from '../report/live.ts'
import { plain } from '../report/plain.ts'
import { renderSummary } from '../report/terminal.ts'
import { finishRun, publish } from '../run/publish.ts'
import { Run, type RunEvent } from '../run/run.ts'
import type { ScenarioFile } from '../scenario/load.ts'
import { fileFilters, hasGlobalSetup, isFilteredByRunner } from './filters.ts'
import type { Host } from './host.ts'
import { mergeShards, packForMerging } from './shards.ts'
import type { Watch } from './watch.ts'

// A thread costs up to 30 MB, and does nothing but wait.
const MOST_WORKERS = 32
const HEAD_START_MS = 3000

/** Opens a run when Vitest starts one, shows it live, and turns it into findings when Vitest ends it. */
export class ScenarioReporter implements Reporter {
  readonly #vitest: Vitest
  readonly #project: TestProject
  readonly #host: Host
  /** Vitest's own reporter was taken out, so its banner and its errors are ours to print. */
  readonly #speaksForVitest: boolean
  readonly #watch?: Watch
  readonly #stream: NodeJS.WriteStream
  #selected: ScenarioFile[] = []
  #view?: LiveView

  constructor(vitest: Vitest, project: TestProject, host: Host, options: { speaksForVitest: boolean; watch?: Watch }) {
    this.#vitest = vitest
    this.#project = project
    this.#host = host
    this.#speaksForVitest = options.speaksForVitest
    this.#watch = options.watch
    // A reporter that prints data needs stdout to itself.
    const { outputFile } = vitest.config
    const hasFile = (name: string): boolean => Boolean(typeof outputFile === 'object' ? outputFile[name] : outputFile)
    const printsData = [...['json', 'junit'].filter((name) => !hasFile(name)), 'tap', 'tap-flat'].some((name) =>
      this.#uses(name),
    )
    this.#stream = (printsData ? vitest.logger.errorStream : vitest.logger.outputStream) as NodeJS.WriteStream
  }

  onInit(): void {
    if (this.#speaksForVitest) this.#vitest.logger.printBanner()
  }

  async onTestRunStart(specifications: readonly TestSpecification[]): Promise<void> {
    const host = this.#host
    const ours = specifications.filter(({ project }) => project === this.#project)
    if (specifications.length === 0 && this.#speaksForVitest && !this.#view) this.#vitest.logger.printNoTestFound()
    if (ours.length === 0 || this.#vitest.config.mergeReports) return
    // A watch ends with the status of its last run.
    if (this.#watch) process.exitCode = 0
    await this.#vitest.waitForTestRunEnd()
    const files = ours.flatMap(({ moduleId }) => host.fileAt(moduleId) ?? [])
    this.#selected = (await this.#watch?.inOrder(files)) ?? files
    this.#view = new LiveView(this.#stream)
    const { show } = this.#view
    const underWay = new Promise<void>((resolve) => {
      const onEvent = (event: RunEvent): void => {
        show(event)
        if (event.type === 'done' || (event.type === 'progress' && event.steps > 0)) resolve()
      }
      host.open({ ...this.#watch?.runOptions(), onEvent })
    })
    if (this.#uses('blob')) host.metaOf = packForMerging(await this.#inAllShards())

    // When Vitest has nothing left to filter out, the rooms start at once, and one worker follows them. Otherwise
    // only a runner knows what is selected, or whether a unit test has stopped the run, and each room waits for its hook.
    const mayBail = specifications.some(({ project }) => project !== this.#project && project.config.bail)
    const startsAhead = !mayBail && !isFilteredByRunner(this.#vitest, ours) && !hasGlobalSetup(this.#vitest)
    this.#project.config.maxWorkers = startsAhead ? 1 : Math.min(host.config.concurrency, MOST_WORKERS)
    if (startsAhead) for (const file of this.#selected) void host.launch(file)
    this.#watch?.onRunStart(this.#selected)
    // Nothing waits on that worker, so it leaves the cores to the agents while they start.
    if (host.run && !this.#watch && ours.length === specifications.length) {
      await Promise.race([underWay, setTimeout(HEAD_START_MS, undefined, { ref: false })])
      // The first room can be under way while the last still waits to start.
      await onFreeCore(async () => {})
    }
  }

  async onTestRunEnd(
    modules: readonly TestModule[],
    errors: readonly SerializedError[],
    reason: TestRunEndReason,
  ): Promise<void> {
    const ours = modules.filter(({ project }) => project === this.#project)
    if (this.#speaksForVitest) {
      const all = [...errors, ...ours.flatMap((module) => module.errors())]
      // A bad filter fails in the same way for every file.
      const distinct = [...new Map(all.map((error) => [error.message, error])).values()]
      if (distinct.length > 0) this.#vitest.logger.printUnhandledErrors(distinct)
    }
    try {
      const run = this.#vitest.config.mergeReports ? await this.#merge(modules) : await this.#finish(reason)
      if (run) await this.#conclude(run)
    } catch (error) {
      this.#fail(messageOf(error))
    }
  }

  onWatcherStart(): void {
    this.#watch?.onIdle()
  }

  // Vitest 5 tells a reporter only of its own shard's files.
  async #inAllShards(): Promise<ScenarioFile[]> {
    const all = await this.#vitest.getRelevantTestSpecifications(fileFilters(this.#vitest))
    return all.flatMap(({ moduleId }) => this.#host.fileAt(moduleId) ?? [])
  }

  #merge(matched: readonly TestModule[]): Promise<FinishedRun | undefined> {
    // Vitest matches no module, and calls that a failure, when the shards ran in a folder of another name.
    const all = this.#vitest.state.getTestModules()
    if (matched.length === 0 && all.length > 0 && all.every((module) => module.ok())) process.exitCode = 0
    return mergeShards(
      all.filter(({ project }) => project === this.#project),
      this.#host,
    )
  }

  async #finish(reason: TestRunEndReason): Promise<FinishedRun | undefined> {
    const host = this.#host
    const selected = this.#selected.splice(0)
    if (selected.length === 0) return undefined
    await host.stop('The run was interrupted.')
    this.#view?.close()
    if (!host.run && selected.every((file) => 'scenario' in file)) {
      if (reason === 'interrupted') return this.#fail('The run stopped before any scenario started.')
      return this.#fail('No scenario matches the filter, so nothing was measured. `vitest list` shows them all.')
    }
    return finishRun(host.run ?? new Run(host.config, { files: host.files }), selected)
  }

  async #conclude(finished: FinishedRun): Promise<void> {
    const { config } = this.#host
    // The merge adds it to the history, once.
    if (this.#vitest.config.shard && this.#uses('blob')) return
    const run = this.#watch ? this.#watch.onRunEnd(finished) : finished
    if (!run) return
    const views = await publish(config, run)
    this.#stream.write(`\n${renderSummary(config, views, displayOf(this.#stream))}\n`)
    if (views.failed) process.exitCode ||= 1
  }

  #uses(name: string): boolean {
    return this.#vitest.config.reporters.some((entry) => Array.isArray(entry) && entry[0] === name)
  }

  #fail(message: string): undefined {
    this.#vitest.logger.error(plain(message))
    process.exitCode ||= 1
  }
}
