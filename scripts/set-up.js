// Lets `npm start` and `npm test` work on a fresh clone. Uses nothing that is not installed yet.
import { execSync } from 'node:child_process'
import { statSync } from 'node:fs'

const changedAt = (file) => statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0

// Installing also builds, through the `prepare` script.
const installed = changedAt('node_modules/.package-lock.json') >= changedAt('package-lock.json')
execSync(installed ? 'node scripts/build.js' : 'npm ci --no-audit --no-fund', { stdio: 'inherit' })
