import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { describe, expect, test } from 'vitest'
import { folder, writeFiles } from '../support/folder.ts'
import { hasSandbox } from '../support/machine.ts'
import { siteFor, step } from './support.ts'

const FILES = {
  'dist/cli.cjs': "console.log('Hello'); process.exitCode = process.argv.length - 2",
  'tools/lib.txt': 'Hello\n',
  'coverage/index.html': '',
}

async function startedRoom() {
  const root = folder(FILES)
  const options = { product: { cli: { greet: ['node', 'dist/cli.cjs'] } }, room: { paths: ['tools'] } }
  const { sh, trouble } = await (await siteFor(root, options)).room()
  expect(await sh('greet')).toBe('Hello\n')
  return {
    root,
    trouble,
    run: async (target: string, outcome = 'error') => [step({ target, outcome, output: await sh(target) })],
    remove: (path: string) => rmSync(join(root, path), { recursive: true }),
    build: () => writeFiles(root, FILES),
  }
}

describe.skipIf(!hasSandbox || process.platform !== 'linux')('a rebuild while a room runs', () => {
  test('is named when the product then fails, since its folder stays empty', async () => {
    const { run, trouble, remove, build } = await startedRoom()
    const earlier = await run('greet', 'ok')
    remove('dist')
    build()
    expect(trouble(earlier)).toBeUndefined()
    const vague = [step({ target: 'greet', output: 'Sorry' })]
    for (const steps of [await run('greet'), await run('greet 2>&1 | cat', 'ok'), vague]) {
      expect(trouble(steps)).toContain('dist was deleted or rebuilt while the room ran')
    }
  })

  test('is named when the product is called between the cleaning and the writing', async () => {
    const { run, trouble, remove, build } = await startedRoom()
    remove('dist/cli.cjs')
    const steps = await run('greet')
    await setTimeout(20)
    build()
    expect(trouble(steps)).toContain('dist/cli.cjs was deleted or rebuilt')
  })

  test("is named when the agent's shell misses a folder of room.paths", async () => {
    const { root, run, trouble, remove, build } = await startedRoom()
    remove('tools')
    build()
    expect(trouble(await run(`cat ${root}/tools/lib.txt`))).toContain('tools was deleted or rebuilt')
  })

  test("leaves the product's own failures to it, if only a test run's output is new", async () => {
    const { run, trouble, remove, build } = await startedRoom()
    remove('coverage')
    build()
    expect(trouble(await run('greet wrongly'))).toBeUndefined()
  })
})
