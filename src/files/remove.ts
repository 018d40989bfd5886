import { chmodSync, lstatSync } from 'node:fs'
import { readdir, rm } from 'node:fs/promises'
import { join } from 'node:path'

/** Removes a folder that an agent or a tool wrote in, even if it left folders read-only, as Go's module cache does. */
export async function removeTree(path: string): Promise<void> {
  const remove = (): Promise<void> => rm(path, { recursive: true, force: true, maxRetries: 5 })
  await remove().catch(() => unlock(path).then(remove))
}

async function unlock(path: string): Promise<void> {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isDirectory()) return
  chmodSync(path, 0o700)
  for (const name of await readdir(path).catch(() => [])) await unlock(join(path, name))
}
