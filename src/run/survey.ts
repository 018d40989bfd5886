import type { Config } from '../config/resolve.ts'
import { readHistory, type History } from '../findings/history.ts'
import type { Basis } from '../findings/schema.ts'
import { readSurface, type Surface } from '../room/surface.ts'
import { loadScenarios, type ScenarioFile } from '../scenario/load.ts'
import type { Scenario } from '../scenario/schema.ts'
import { inputsOf, readBases } from './inputs.ts'

/** How the project stands against its history. Taking one spends nothing and runs nothing. */
export interface Survey {
  files: ScenarioFile[]
  history: History
  bases: Map<string, Basis>
  /** A hash of each file of the product's source. */
  sources: Map<string, string>
  /** The name of each scenario's current inputs. */
  inputs: Record<string, string>
}

export interface Known {
  files?: ScenarioFile[]
  surface?: Surface
  /** Paths to count as changed. */
  touched?: string[]
}

const NO_SURFACE = { files: [], skills: [] }

export async function takeSurvey(config: Config, known: Known = {}): Promise<Survey> {
  const [files, surface, history] = await Promise.all([
    known.files ?? loadScenarios(config),
    // A surface that cannot be read differs from every one that can. The rooms report why.
    known.surface ?? readSurface(config, known.files).catch(() => NO_SURFACE),
    readHistory(config),
  ])
  const { bases, sources } = await readBases(config, surface, scenariosIn(files), known.touched)
  const inputOf = ({ name }: ScenarioFile): string => {
    const basis = bases.get(name)
    return basis ? inputsOf(basis, history.latestRooms(name)) : 'does not load'
  }
  return { files, history, bases, sources, inputs: Object.fromEntries(files.map((file) => [file.name, inputOf(file)])) }
}

export function scenariosIn(files: ScenarioFile[]): Scenario[] {
  return files.flatMap((file) => ('scenario' in file ? file.scenario : []))
}
