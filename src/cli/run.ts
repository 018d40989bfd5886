import { resolve } from 'node:path'
import { QualityLoopError } from '../base/error.ts'
import { portablePath } from '../base/paths.ts'
import { suggestion } from '../base/suggest.ts'
import type { Config } from '../config/resolve.ts'
import { Run } from '../run/run.ts'
import { scenariosIn, takeSurvey } from '../run/survey.ts'
import { loadScenarios, type ScenarioFile } from '../scenario/load.ts'
import { presentRun } from './present.ts'

export interface RunFlags {
  tag?: string[]
  confirm?: boolean
  reuse?: boolean
  json?: boolean
}

export async function run(config: Config, filters: string[], { tag, confirm, reuse, json }: RunFlags): Promise<void> {
  const files = await loadScenarios(config)
  const rooms = confirm ? await roomsToConfirm(config, files) : undefined
  const selected = select(config, files, filters, tag).filter(({ name }) => !rooms || name in rooms)
  if (selected.length === 0) {
    const where = filters.length > 0 || tag ? ' in those scenarios' : ''
    throw new QualityLoopError(
      'nothing-to-confirm',
      `No finding${where} is "not seen", so there is nothing to confirm.`,
    )
  }
  await presentRun({ selected, json }, (onEvent) => {
    const started = new Run(config, { files, rooms, reuse, onEvent })
    for (const scenario of scenariosIn(selected)) void started.start(scenario)
    return started
  })
}

/** The files whose path holds one of the filters, as in Vitest. A bad file has no tags, and is never left out for that. */
export function select(
  { root }: Config,
  files: ScenarioFile[],
  filters: string[],
  tags: string[] = [],
): ScenarioFile[] {
  const named = files.filter(({ path }) => filters.length === 0 || filters.some((word) => isNamedBy(word, path, root)))
  const tagged = named.filter(
    (file) => tags.length === 0 || 'error' in file || file.scenario.tags.some((tag) => tags.includes(tag)),
  )
  if (tagged.length > 0) return tagged
  const [typed, known] =
    named.length > 0
      ? [tags, scenariosIn(files).flatMap((scenario) => scenario.tags)]
      : [filters, files.map(({ name }) => name)]
  const hint = typed[0]
    ? `matches "${typed.join('", "')}". ${suggestion(typed[0], [...new Set(known)])}`
    : 'is written yet.'
  throw new QualityLoopError('nothing-selected', `No scenario ${hint}`)
}

/** The folders above the project do not count, or its own name would select every scenario. */
function isNamedBy(filter: string, path: string, root: string): boolean {
  const isPathTo = filter.includes('/') && path.startsWith(resolve(filter))
  return isPathTo || portablePath(path, root).toLowerCase().includes(filter.replace(/^\.\//, '').toLowerCase())
}

async function roomsToConfirm(config: Config, files: ScenarioFile[]): Promise<Record<string, string[]>> {
  const { history, inputs } = await takeSurvey(config, { files })
  return history.toConfirm(inputs)
}
