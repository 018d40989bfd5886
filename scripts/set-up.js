// Lets `npm start` and `npm test` work on a fresh clone. Uses nothing that is not installed yet.
import { execSync } from 'node:child_process'
import { existsSync } from 'node:fs'

// Installing also builds, through the `prepare` script.
const installed = existsSync('node_modules/.package-lock.json')
execSync(installed ? 'node scripts/build.js' : 'npm ci --no-audit --no-fund', { stdio: 'inherit' })
