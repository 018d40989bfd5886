// Makes the room's folder a project that has quality-loop installed, and one free run behind it.
import { execFileSync } from 'node:child_process'
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { fileURLToPath } from 'node:url'

const checkout = fileURLToPath(new URL('../..', import.meta.url))

mkdirSync('node_modules')
symlinkSync(checkout, 'node_modules/quality-loop')
writeFileSync('package.json', '{ "type": "module" }\n')
writeFileSync(
  'vitest.config.js',
  `import { qualityLoop } from 'quality-loop'
import { toy } from './toy/product.js'
import { script } from './toy/script.js'

// This project lives inside a room, which has no agent's binary and cannot hold a second sandbox.
const options = { room: { agent: 'builtin' }, operator: { agent: 'builtin' }, sandbox: false, scripted: script }

export default { test: { projects: [qualityLoop({ product: toy('toy'), ...options })] } }
`,
)
execFileSync(process.execPath, [`${checkout}/dist/cli.js`, 'run'], { stdio: 'inherit' })
