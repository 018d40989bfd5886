import type { Config } from '../config/resolve.ts'
import type { RoomResult } from '../findings/schema.ts'
import { loadScenarios } from '../scenario/load.ts'
import { Run, type RunOptions } from './run.ts'
import { scenariosIn } from './survey.ts'

/**
 * Runs exactly `rooms[name]` fresh rooms of each scenario named, and gives their results. Records go under
 * `config.output`. It prints nothing and leaves the history alone. Pass `budget` to see or share what is spent.
 */
export async function measure(
  config: Config,
  rooms: Record<string, number>,
  { signal, ...options }: Partial<Pick<RunOptions, 'budget' | 'onEvent' | 'files'>> & { signal?: AbortSignal } = {},
): Promise<RoomResult[]> {
  signal?.throwIfAborted()
  const files = options.files ?? (await loadScenarios(config))
  const run = new Run(config, { ...options, files, rooms })
  const cancel = (): void => void run.cancel('The run was interrupted.')
  signal?.addEventListener('abort', cancel)
  for (const scenario of scenariosIn(files)) if (rooms[scenario.name]) void run.start(scenario)
  return run.close().finally(() => signal?.removeEventListener('abort', cancel))
}
