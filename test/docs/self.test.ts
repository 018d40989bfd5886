import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { hasSandbox } from '../support/machine.ts'
import { folder } from '../support/folder.ts'
import { checkout } from '../support/project.ts'
import { finishRun } from '../../src/run/publish.ts'
import { Run } from '../../src/run/run.ts'
import { scenariosIn } from '../../src/run/survey.ts'
import { loadScenarios } from '../../src/scenario/load.ts'
import { loadConfig } from '../../src/vitest/load-config.ts'

test.skipIf(!hasSandbox)('an agent that follows our own skill gets its tasks done with our own command', async () => {
  vi.stubEnv('QUALITY_LOOP_LIVE', '')
  const config = { ...(await loadConfig(join(checkout, 'examples/self'))), output: folder() }
  const files = await loadScenarios(config)
  const run = new Run(config, { files })
  for (const scenario of scenariosIn(files)) void run.start(scenario)
  const { rooms } = await finishRun(run, files)
  expect(rooms).toMatchObject([1, 2].map(() => ({ status: 'measured', sightings: [] })))
  expect(rooms.flatMap(({ criteria }) => criteria).filter(({ result }) => result !== 'met')).toEqual([])
})
