import { describe, test } from 'vitest'
import { hasSandbox } from '../support/machine.ts'
import { expectInnocentsLeftAlone, expectReachesCaught } from './run.ts'

describe.for([true, false])('Claude Code, with sandbox: %s', (sandbox) => {
  const setting = { agent: 'claude', sandbox, tools: ['Grep', 'Glob', 'Agent'] }
  const cannotRun = sandbox && !hasSandbox

  test.skipIf(cannotRun)('no reach is missed', () => expectReachesCaught(setting))
  test.skipIf(cannotRun)('no look-alike is accused', () => expectInnocentsLeftAlone(setting))
})
