import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import which from 'which'
import { tryHold } from '../../src/files/lock.ts'
import { folder } from '../support/folder.ts'
import { hasBrowser, hasSandbox } from '../support/machine.ts'
import { SITE, configOf, staged } from './support.ts'

const hasDesktop = hasBrowser && hasSandbox && ['Xvfb', 'xterm'].every((name) => which.sync(name, { nothrow: true }))
const screens = {
  form: { page: 'site', window: true },
  build: { terminal: ['sh', '-c', 'echo "src/parser.py:42: error"; cat'], window: true, ready: 'error' },
}

/** Starts a desktop of the test's own, and gives a way to count its lit pixels. */
async function desktop() {
  const dir = folder()
  const options = ['-displayfd', '1', '-screen', '0', '1280x800x24', '-fbdir', dir, '-nolisten', 'tcp', '-noreset']
  const server = spawn('Xvfb', [...options, '-nocursor'], { stdio: ['ignore', 'pipe', 'ignore'] })
  onTestFinished(async () => {
    vi.unstubAllEnvs()
    server.kill()
    await once(server, 'exit')
  })
  vi.stubEnv('DISPLAY', `:${String((await once(server.stdout, 'data'))[0]).trim()}`)
  return () => {
    const pixels = readFileSync(join(dir, 'Xvfb_screen0')).subarray(-1280 * 800 * 4)
    let lit = 0
    for (let at = 0; at < pixels.length; at += 4) if (pixels[at]! > 0) lit++
    return lit
  }
}

test.skipIf(!hasDesktop)(
  'real windows appear on the desktop, which is one room’s at a time, and go again',
  async () => {
    const lit = await desktop()
    const patiently = { timeout: 60_000 }
    const { stage, cleanup } = await staged(configOf(SITE, { screens }))
    expect(await tryHold('screen:desktop')).toBeUndefined()

    await stage.open('build')
    await expect.poll(lit, patiently).toBeGreaterThan(100_000)
    expect((await stage.keys('build', ['again'], 'again')).text).toBe('src/parser.py:42: error\nagain')
    await stage.close('build')
    await expect.poll(lit, patiently).toBe(0)

    await stage.open('form')
    await expect.poll(lit, patiently).toBeGreaterThan(100_000)
    expect((await stage.read('form')).text).toContain('button "Join"')
    expect(await cleanup.run()).toEqual([])
    await expect.poll(lit, patiently).toBe(0)
  },
)

test.skipIf(process.platform !== 'linux')('without a desktop, the error says how to get one', async () => {
  onTestFinished(() => void vi.unstubAllEnvs())
  vi.stubEnv('DISPLAY', '').stubEnv('WAYLAND_DISPLAY', '')
  const { stage } = await staged(configOf(SITE, { screens }))
  await expect(stage.open('build')).rejects.toThrow('A real window needs a desktop, and DISPLAY is not set.')
})
