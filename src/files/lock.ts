// A lock is a folder holding one socket, on which its holder listens. The system closes the socket however the holder
// dies, so a waiter wakes at once, and a holder that is only slow or suspended is never taken for dead.
import { createHash, randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { lstat, mkdir, readdir, rename, rm, rmdir } from 'node:fs/promises'
import { connect, createServer, type Socket } from 'node:net'
import { join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { QualityLoopError, ifMissing } from '../base/error.ts'

export type Release = () => Promise<void>

// Not os.tmpdir(): every run must agree on it whatever its TMPDIR, and a socket's path can be only about 100 bytes.
const LOCKS = `/tmp/quality-loop-locks-${process.getuid?.()}`
const RETRY_MS = 10

/** Waits until it has every name, across rooms and processes. Taking them in one order rules out deadlock. */
export async function hold(names: string[], signal?: AbortSignal): Promise<Release> {
  const held: Release[] = []
  const release = async (): Promise<void> => void (await Promise.all(held.splice(0).map((free) => free())))
  try {
    for (const name of [...new Set(names)].sort()) held.push(await waitFor(name, signal))
    return release
  } catch (error) {
    await release()
    throw error
  }
}

/** Takes the name unless something alive has it. */
export async function tryHold(name: string): Promise<Release | undefined> {
  const got = await attempt(name)
  if (typeof got === 'function') return got
  got.destroy()
  return undefined
}

async function waitFor(name: string, signal?: AbortSignal): Promise<Release> {
  for (;;) {
    signal?.throwIfAborted()
    const got = await attempt(name)
    if (typeof got === 'function') return got
    const giveUp = (): void => void got.destroy()
    const closed = new Promise((resolve) => got.once('close', resolve).resume())
    signal?.addEventListener('abort', giveUp)
    if (signal?.aborted) giveUp()
    await closed
    signal?.removeEventListener('abort', giveUp)
  }
}

/** The lock, or a connection to its holder. */
async function attempt(name: string): Promise<Release | Socket> {
  await mkdir(LOCKS, { recursive: true, mode: 0o700 })
  const folder = await lstat(LOCKS)
  if (!folder.isDirectory() || folder.uid !== process.getuid?.()) {
    throw new QualityLoopError('foreign-locks', `${LOCKS} is not a folder of yours. Have it removed, and run again.`)
  }
  const lock = join(LOCKS, createHash('sha256').update(name).digest('hex').slice(0, 24))
  for (;;) {
    const [holder] = (await readdir(lock).catch(ifMissing)) ?? []
    const got = await (holder ? reach(join(lock, holder)) : claim(lock))
    if (got) return got
  }
}

async function reach(path: string): Promise<Socket | undefined> {
  const socket = connect(path).on('error', () => {})
  try {
    await once(socket, 'connect')
    return socket
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    // Each holder's socket has a name of its own, so this cannot remove a successor's.
    if (code === 'ECONNREFUSED' || code === 'ENOENT') await rm(path, { force: true })
    else if (code === 'EAGAIN' || code === 'ECONNRESET') await setTimeout(RETRY_MS)
    else throw error
    return undefined
  }
}

/** Renaming a folder succeeds only onto nothing or an empty folder, so of several claims one wins. */
async function claim(lock: string): Promise<Release | undefined> {
  const id = randomBytes(8).toString('hex')
  const draft = join(LOCKS, id)
  const waiters = new Set<Socket>()
  const server = createServer((waiter) => waiters.add(waiter.on('error', () => {}).unref())).unref()
  const close = (): void => {
    server.close()
    for (const waiter of waiters) waiter.destroy()
  }
  try {
    await mkdir(draft)
    await once(server.listen(join(draft, id)), 'listening')
    await rename(draft, lock)
  } catch (error) {
    close()
    await rm(draft, { recursive: true, force: true })
    if (['ENOTEMPTY', 'EEXIST'].includes((error as NodeJS.ErrnoException).code ?? '')) return undefined
    throw error
  }
  return async () => {
    await rm(join(lock, id), { force: true }).finally(close)
    await rmdir(lock).catch(() => {}) // The next holder may have it already.
  }
}
