import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { createServer as createSecureServer } from 'node:https'
import type { AddressInfo } from 'node:net'
import { dirname } from 'node:path'
import { execa } from 'execa'
import { expect, onTestFinished } from 'vitest'
import { launch, runCommand } from '../../src/base/process.ts'
import { chooseSandbox } from '../../src/sandbox/choose.ts'
import type { BackendName, EnclosureSpec, Limits, Sandbox } from '../../src/sandbox/seam.ts'
import { folder } from '../support/folder.ts'

export const limits = { memoryMb: 4096, cpus: 2, processes: 1024, fileMb: 1024 }

export const named =
  (backend: BackendName, image?: string) =>
  async (own: Partial<Limits> = {}) =>
    (await chooseSandbox({ backend, image, limits: { ...limits, ...own } })).sandbox

/** An enclosure with a writable working folder and this Node, closed when the test ends. */
export async function open(
  sandbox: Sandbox,
  { work = folder(), ...spec }: Partial<EnclosureSpec> & { work?: string } = {},
) {
  const enclosure = await sandbox.enclose({
    scratch: folder(),
    hosts: [],
    ...spec,
    env: { HOME: work, ...spec.env, PATH: `${spec.env?.PATH ?? ''}:${dirname(process.execPath)}` },
    mounts: [{ path: work, access: 'write' }, { path: process.execPath, access: 'read' }, ...(spec.mounts ?? [])],
  })
  onTestFinished(() => enclosure.close())
  const run = (command: string[], options = {}) =>
    runCommand([enclosure.launcher, ...command], { cwd: work, env: {}, ...options })
  return {
    enclosure,
    work,
    run,
    sh: async (script: string, ...args: string[]) => (await run(['sh', '-c', script, 'sh', ...args])).output,
    /** Resolves once the script has printed something. */
    async start(script: string) {
      const child = launch([enclosure.launcher, 'sh', '-c', script], { cwd: work, env: {} })
      child.stderr.resume()
      await once(child.stdout, 'data')
      return child
    },
  }
}

/** A room's two sides: `commands` run in the lender, and are on the borrower's PATH. */
export async function sides(sandbox: Sandbox, commands: Record<string, string[]>, spec: Partial<EnclosureSpec> = {}) {
  const lender = await open(sandbox, spec)
  const loan = await lender.enclosure.lend(commands, ['STYLE'])
  const borrower = await open(sandbox, {
    work: lender.work,
    mounts: loan.mounts,
    env: { PATH: loan.bin },
    tmp: spec.tmp,
  })
  return { lender, borrower, loan }
}

/** Answers `hello from` and the path. */
export async function serve(host = '127.0.0.1', certificate?: string) {
  const pem = certificate && readFileSync(certificate)
  const server = pem ? createSecureServer({ key: pem, cert: pem }) : createServer()
  const asked: string[] = []
  server.on('request', (request, response) => {
    asked.push(request.url)
    response.end(`hello from ${request.url}\n`)
  })
  server.on('upgrade', (_, socket) => socket.pipe(socket))
  onTestFinished(() => void server.close().closeAllConnections())
  await once(server.listen(0, host), 'listening')
  const { port } = server.address() as AddressInfo
  return { port, asked, host: `${host}:${port}`, url: `http${pem ? 's' : ''}://${host}:${port}` }
}

/** A number of seconds for `sleep` that no other process has on its command line. */
export const uniqueSeconds = () => String(900 + Math.random())

export async function isRunning(mark: string) {
  return (await execa('ps', ['axww', '-o', 'command='])).stdout
    .split('\n')
    .some((line) => line.startsWith(`sleep ${mark}`))
}

export const until = (check: () => unknown) => expect.poll(check, { timeout: 60_000 }).toBeTruthy()

/** A shell command that leaves a `sleep` in a session of its own. */
export const detached = (seconds: string) =>
  `perl -MPOSIX -e 'fork and exit; setsid; exec @ARGV' sleep ${seconds} >/dev/null 2>&1`

/** A port that was ours a moment ago, and now has no server. */
export async function unusedPort() {
  const server = createServer()
  await once(server.listen(0, '127.0.0.1'), 'listening')
  const { port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return port
}
