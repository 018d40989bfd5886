import { once } from 'node:events'
import { Duplex } from 'node:stream'
import { launch } from '../base/process.ts'
import type { Enclosure } from './seam.ts'

// The dot says that it has connected. It ends when the server hangs up.
const RELAY = `{ exec 3<>"/dev/tcp/127.0.0.1/$0" || exec 3<>"/dev/tcp/::1/$0"; } &&
  printf . && { cat <&0 >&3 2>&- & exec cat <&3; }`

/** A connection from outside to a port of the enclosure's loopback, if something listens there. */
export async function dialInside({ launcher }: Pick<Enclosure, 'launcher'>, port: number): Promise<Duplex | undefined> {
  const child = launch([launcher, 'bash', '--norc', '-c', RELAY, String(port)], { cwd: '/', env: {} })
  const { stdin, stdout, stderr } = child
  stderr.resume()
  await Promise.race([once(stdout, 'readable'), child.exited])
  if (!stdout.read(1)) return void child.stop(0)
  // Not `Duplex.from`, which drops what is unread when the relay ends.
  const far = new Duplex({
    read: () => void stdout.resume(),
    write: (chunk, _, done) => void stdin.write(chunk, () => done()),
  })
  let hasEnded = false
  // Its last output is only waited for briefly, so that is taken whether or not there is room.
  stdin.once('close', () => {
    hasEnded = true
    stdout.resume()
  })
  stdout.on('data', (chunk) => far.push(chunk) || hasEnded || stdout.pause()).on('end', () => far.push(null))
  return far.on('error', () => {}).on('close', () => void child.stop(0))
}
