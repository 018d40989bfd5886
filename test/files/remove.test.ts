import * as fs from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { removeTree } from '../../src/files/remove.ts'
import { folder } from '../support/folder.ts'

// Permissions do not stop root.
test.skipIf(process.getuid() === 0)('removes locked folders, and changes nothing that a link leads to', async () => {
  const [room, outside] = [folder({ 'cache/a/b/file': 'x' }), folder({ mine: 'x' })]
  fs.chmodSync(outside, 0o755)
  fs.symlinkSync(outside, join(room, 'cache/a/link'))
  fs.chmodSync(join(room, 'cache/a/b'), 0)
  fs.chmodSync(join(room, 'cache/a'), 0o555)
  await removeTree(room)
  expect(fs.existsSync(room)).toBe(false)
  expect([fs.readdirSync(outside), fs.statSync(outside).mode & 0o777]).toEqual([['mine'], 0o755])
})
