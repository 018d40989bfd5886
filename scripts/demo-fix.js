// Measures a copy of the toy, fixes a finding on a branch and shows the diff. The scripted model makes it free.
import { cpSync, mkdirSync, mkdtempSync, symlinkSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join, resolve } from 'node:path'
import { execa } from 'execa'

const CONFIG = `import { qualityLoop } from 'quality-loop'
import { toy } from './toy/product.js'
import { script } from './toy/script.js'

export default { test: { projects: [qualityLoop({ product: toy('toy'), scripted: script })] } }
`

const cwd = mkdtempSync(join(tmpdir(), 'quality-loop-demo-'))
cpSync('examples/toy', join(cwd, 'toy'), { recursive: true })
cpSync('scenarios', join(cwd, 'scenarios'), { recursive: true })
writeFileSync(join(cwd, 'vitest.config.js'), CONFIG)
writeFileSync(join(cwd, 'package.json'), '{ "type": "module" }\n')
writeFileSync(join(cwd, '.gitignore'), 'node_modules\n')
mkdirSync(join(cwd, 'node_modules'))
symlinkSync(resolve('.'), join(cwd, 'node_modules/quality-loop'))

const run = execa({ cwd, stdio: 'inherit', preferLocal: true, localDir: resolve('.') })
const git = (...args) =>
  run('git', ['--no-pager', '-c', 'user.name=Demo', '-c', 'user.email=demo@example.com', ...args])
const cli = (...args) => {
  console.log(`\n$ quality-loop ${args.join(' ')}\n`)
  return run(process.execPath, [resolve('dist/cli.js'), ...args])
}

await git('init', '--quiet')
await git('add', '.')
await git('commit', '--quiet', '--no-verify', '--no-gpg-sign', '--message=Add the toy')
await cli('run')
await cli('fix', '--auto', '--name', 'demo')
await git('diff', 'HEAD..quality-loop/demo')
console.log(`\nThe copy of the toy, with its new branch, is in ${cwd}`)
