import { describe } from 'vitest'
import { sandboxOf } from '../../src/sandbox/enclosure.ts'
import { noWalls } from '../../src/sandbox/none.ts'
import { hasSandbox } from '../support/machine.ts'
import { confines, runsCommands } from './contract.ts'
import { named } from './support.ts'

const image = process.env.QUALITY_LOOP_TEST_IMAGE
const engine = process.env.QUALITY_LOOP_TEST_ENGINE

describe('none', () => runsCommands(named('none')))

describe("none, with macOS's way of copying streams and finding detached processes", () =>
  runsCommands(async () => sandboxOf(noWalls('darwin')), { handsStreams: false }))

for (const [backend, isHere] of [
  ['bubblewrap', hasSandbox],
  ['seatbelt', process.platform === 'darwin'],
  ['docker', engine === 'docker'],
  ['podman', engine === 'podman'],
] as const) {
  describe.skipIf(!isHere)(backend, () => {
    runsCommands(named(backend, image))
    confines(named(backend, image))
  })
}
