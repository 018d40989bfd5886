import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import { folder } from './support/folder.ts'
import { checkout, scenario, SKILL } from './support/project.ts'

const config = `import { defineConfig } from 'vitest/config'
import { qualityLoop, type Options } from 'quality-loop'
import { roles, signalsAsFindings, turns } from 'quality-loop/scripted'

const options: Options = { product: { skills: ['skill'] }, scripted: roles({ room: turns('Hello.'), operator: signalsAsFindings() }) }
export default defineConfig({ test: { projects: [qualityLoop(options)] } })
`

test(
  'a packed install outside the checkout has its types, and gets a finding into FINDINGS.md',
  { timeout: 400_000 },
  async () => {
    // Packing builds, so it is done in a copy: other tests are using dist.
    const source = folder()
    const tracked = (await execa('git', ['ls-files', '-co', '--exclude-standard'], { cwd: checkout, lines: true }))
      .stdout
    for (const file of tracked) cpSync(join(checkout, file), join(source, file))
    await execa('ln', ['-s', join(checkout, 'node_modules'), source])
    const dir = folder({
      'package.json': '{ "type": "module" }',
      'vitest.config.ts': config,
      'skill/SKILL.md': SKILL,
      'scenarios/a.md': scenario('Greet Dana.'),
    })
    await execa('npm', ['pack', '--pack-destination', dir], { cwd: source })
    const { version } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'))
    const vitest = process.env.QUALITY_LOOP_TEST_VITEST ? 'vitest@5' : 'vitest@4'
    await execa('npm', ['install', '-D', '--prefer-offline', '--no-audit', vitest, `./quality-loop-${version}.tgz`], {
      cwd: dir,
    })

    const run = execa({ cwd: dir, env: { PATH: process.env.PATH, HOME: folder() }, extendEnv: false })
    await run('node_modules/.bin/vitest', ['run', '--project', 'quality-loop'])
    expect(readFileSync(join(dir, '.quality-loop/FINDINGS.md'), 'utf8')).toMatch(
      /1 open finding[^]*scripted model[^]*never opened/,
    )
    expect(JSON.parse((await run('node_modules/.bin/quality-loop', ['run', '--json'])).stdout).findings).toMatchObject([
      { status: 'still-there' },
    ])
    await run('tsc', [
      '--ignoreConfig',
      '--noEmit',
      '--strict',
      '--skipLibCheck',
      '--module',
      'nodenext',
      'vitest.config.ts',
    ])
  },
)
