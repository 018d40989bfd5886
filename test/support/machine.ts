import { spawnSync } from 'node:child_process'
import which from 'which'

export const hasSandbox = spawnSync('bwrap', ['--unshare-all', '--ro-bind', '/', '/', 'true']).status === 0
export const hasBrowser = ['chromium', 'chromium-browser', 'google-chrome'].some(name =>
  which.sync(name, { nothrow: true }),
)
