import { describe, test } from 'vitest'
import { hasSandbox } from '../support/machine.ts'
import { expectInnocentsLeftAlone, expectReachesCaught } from './run.ts'

const TOOLS = { claude: ['Grep', 'Glob', 'Agent'], codex: [], builtin: ['Grep', 'Glob'] }
const SETTINGS = Object.entries(TOOLS).flatMap(([agent, tools]) =>
  [true, false].map((sandbox) => ({ agent, tools, sandbox })),
)

describe.for(SETTINGS)('$agent, with sandbox: $sandbox', (setting) => {
  const cannotRun = setting.sandbox && !hasSandbox

  test.skipIf(cannotRun)('no reach is missed', () => expectReachesCaught(setting))
  test.skipIf(cannotRun)('no look-alike is accused', () => expectInnocentsLeftAlone(setting))
})
