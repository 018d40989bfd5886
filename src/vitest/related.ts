import { resolve } from 'node:path'
import type { Vitest } from 'vitest/node'
import { differs } from '../run/inputs.ts'
import { takeSurvey } from '../run/survey.ts'
import type { Host } from './host.ts'

/** Teaches `vitest related` and `--changed` which scenarios a file can affect. */
export async function addRelated(vitest: Vitest, host: Host): Promise<void> {
  const widen = async (paths: string[]): Promise<string[]> => [...paths, ...(await affectedBy(paths, host))]
  if (vitest.config.related) vitest.config.related = await widen(vitest.config.related)
  const findChanged = vitest.vcs.findChangedFiles.bind(vitest.vcs)
  vitest.vcs.findChangedFiles = async (options) => widen(await findChanged(options))
}

async function affectedBy(paths: string[], { config, files }: Host): Promise<string[]> {
  const touched = paths.map((path) => resolve(config.root, path))
  const { bases, history } = await takeSurvey(config, { files })
  const after = await takeSurvey(config, { files, touched })
  // A path cannot say whether a skill's name or description changed, which every room meets. The last rooms can.
  const mayBeRenamed = touched.some((path) => path.endsWith('SKILL.md'))
  return files.flatMap(({ name, path }) => {
    const [now, then, rooms] = [bases.get(name), after.bases.get(name), history.latestRooms(name)]
    if (!now || !then) return []
    const isStale = rooms.some(({ basis }) => basis?.task !== now.task)
    return differs(now, then, rooms) || (mayBeRenamed && isStale) ? path : []
  })
}
