import { randomUUID } from 'node:crypto'
import { once } from 'node:events'
import { rmSync, symlinkSync } from 'node:fs'
import { type Socket, createServer } from 'node:net'
import { basename, dirname, join } from 'node:path'
import type { Cleanup } from '../base/cleanup.ts'

const MOST_PATH_BYTES = 100

/** Serves a Unix socket until `cleanup` runs. */
export async function listenAt(path: string, cleanup: Cleanup, serve: (socket: Socket) => void): Promise<void> {
  const open = new Set<Socket>()
  const server = createServer({ allowHalfOpen: true }, (socket) => {
    open.add(socket)
    serve(socket.on('error', () => {}).on('close', () => open.delete(socket)))
  })
  cleanup.add(`close ${path}`, () => {
    server.close()
    for (const socket of open) socket.destroy()
  })
  if (Buffer.byteLength(path) <= MOST_PATH_BYTES) server.listen(path)
  else byShortName(path, (short) => server.listen(short))
  await once(server.unref(), 'listening')
}

// The system would cut a longer path short. Binding is synchronous, so the link is needed only for the call.
function byShortName(path: string, use: (short: string) => void): void {
  const link = join('/tmp', randomUUID())
  symlinkSync(dirname(path), link)
  try {
    use(join(link, basename(path)))
  } finally {
    rmSync(link)
  }
}
