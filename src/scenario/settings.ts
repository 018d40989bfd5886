import { Anchor, type Config } from '../config/resolve.ts'
import type { Scenario } from './schema.ts'

/** The config as one scenario's rooms get it: its front matter over the project's settings. */
export function configFor(config: Config, scenario: Scenario): Config {
  const at = new Anchor(config.root)
  const { room, setup, teardown } = scenario
  return {
    ...config,
    room: {
      ...config.room,
      ...room,
      paths: room.paths?.map(at.path) ?? config.room.paths,
      env: { ...config.room.env, ...room.env },
    },
    files: { ...config.files, ...at.fixtures(scenario.files) },
    swap: { ...config.swap, ...at.fixtures(scenario.swap) },
    setup: setup ? at.setup(setup) : config.setup,
    teardown: teardown ? at.command(teardown) : config.teardown,
  }
}
