import { expect, onTestFinished, test, vi } from 'vitest'
import { handleSignals } from '../../src/vitest/signals.ts'

test.skipIf(process.platform === 'win32')(
  "a signal that came just before Vitest's listener went is heard",
  async () => {
    const vitest = { cancelCurrentRun: vi.fn(), exit: vi.fn() }
    const host = { stop: vi.fn() }
    onTestFinished(() => void (process.exitCode = undefined))
    process.on('SIGHUP', function onExit() {})
    process.kill(process.pid, 'SIGHUP')
    onTestFinished(handleSignals(vitest as any, host as any))
    await expect.poll(() => vitest.exit, { timeout: 5000 }).toHaveBeenCalled()
    expect(host.stop).toHaveBeenCalledWith('The run was interrupted by SIGHUP.')
  },
)
