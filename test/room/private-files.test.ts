import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { folder, writeFiles } from '../support/folder.ts'
import { hasSandbox } from '../support/machine.ts'
import { siteFor } from './support.ts'

test.skipIf(!hasSandbox).for(['show', 'cat'])('a secret made in any folder is hidden from a later %s', async (read) => {
  const root = folder({ 'src/deep/a.txt': 'open', 'lib/b.txt': '' })
  const { room } = await siteFor(root, {
    product: { cli: { show: ['cat'] } },
    room: { paths: read === 'cat' ? ['.'] : [] },
  })
  // So that the folders count as settled, and what was read of them is kept.
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 60_000 })
  onTestFinished(() => void vi.useRealTimers())
  await room()
  const created = ['src/deep/.env', 'lib/new/er/.npmrc', 'lib/new/.git/config']
  writeFiles(root, Object.fromEntries(created.map((path) => [path, 'SECRET'])))
  const seen = await (
    await room()
  ).sh(`${read} ${['src/deep/a.txt', ...created].map((path) => join(root, path)).join(' ')}`)
  expect(seen).toMatch(/^open/)
  expect(seen).not.toContain('SECRET')
})

test.skipIf(!hasSandbox)('a secret is hidden in a folder that only has the same name as the output', async () => {
  const root = folder({ 'packages/reports/.env': 'SECRET', 'packages/reports/a.txt': 'open' })
  const { room } = await siteFor(root, { product: { cli: { show: ['cat'] } }, output: 'qa/reports' })
  const seen = await (await room()).sh(`show ${root}/packages/reports/{a.txt,.env}`)
  expect(seen).toMatch(/^open/)
  expect(seen).not.toContain('SECRET')
})
