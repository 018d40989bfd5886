import type { Basis } from '../findings/schema.ts'
import { differs } from '../run/inputs.ts'
import { isCode } from '../run/sources.ts'
import type { Survey } from '../run/survey.ts'
import type { ScenarioFile } from '../scenario/load.ts'

/** Each scenario as it was when it last ran, or when the watch began. What differs from that is affected. */
export class Seen {
  /** An error's message stands for a file that does not load. */
  readonly #scenarios = new Map<string, Basis | string>()
  #sources: Survey['sources']
  /** How often a person has changed the product's source. Its hash would also count what runs and builds write. */
  #edits = 0

  constructor(survey: Survey) {
    this.#sources = survey.sources
    this.started(survey, survey.files)
  }

  /** Takes a run's own survey. It comes after the build, so what the build wrote is no edit. */
  started(survey: Survey, files: ScenarioFile[]): void {
    this.#sources = survey.sources
    for (const file of files) this.#scenarios.set(file.name, this.#stateOf(file, survey))
  }

  /** Leaves a scenario affected, as if it had never run. */
  forget(scenario: string): void {
    this.#scenarios.delete(scenario)
  }

  /**
   * The user's own commands (`start`, `setup`, `teardown`, evidence) can write anywhere in the checkout. So if a run
   * has been on since the last look, only a change to code is taken for a person's.
   */
  affected(survey: Survey, { sinceRun }: { sinceRun: boolean }): ScenarioFile[] {
    const [before, now] = [this.#sources, survey.sources]
    const changed = [...now.keys(), ...before.keys()].filter((path) => before.get(path) !== now.get(path))
    if (changed.some((path) => !sinceRun || isCode(path))) this.#edits++
    this.#sources = now
    return survey.files.filter((file) => {
      const [was, is] = [this.#scenarios.get(file.name), this.#stateOf(file, survey)]
      if (typeof was !== 'object' || typeof is !== 'object') return was !== is
      return differs(was, is, survey.history.latestRooms(file.name))
    })
  }

  #stateOf(file: ScenarioFile, { bases }: Survey): Basis | string {
    return 'error' in file ? file.error.message : { ...bases.get(file.name)!, product: `${this.#edits}` }
  }
}
