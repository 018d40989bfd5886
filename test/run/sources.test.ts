import { expect, test } from 'vitest'
import { portablePath } from '../../src/base/paths.ts'
import { resolveConfig } from '../../src/config/resolve.ts'
import { productSources } from '../../src/run/sources.ts'
import { folder } from '../support/folder.ts'

test('counts source in folders that are only named like ignored ones', () => {
  const source = ['cli.js', 'src/Build/plan.js', 'src/coverage/report.js']
  const files = [...source, 'build/out.js', 'coverage/index.html'].map((path) => [path, ''])
  const root = folder({ ...Object.fromEntries(files), '.gitignore': 'build\n' })
  const config = resolveConfig({ product: { cli: { tool: ['node', 'cli.js'] } } }, root)

  const found = productSources(config, []).files.map((path) => portablePath(path, root))

  expect(found.toSorted()).toEqual(source)
})
