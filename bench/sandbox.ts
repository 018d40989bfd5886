// What the sandbox adds to a room (target: under 100 ms) and to a product command (target: under 50 ms).
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { type Command, runCommand } from '../src/base/process.ts'
import { sandboxSettingsSchema } from '../src/config/schema.ts'
import { chooseSandbox } from '../src/sandbox/choose.ts'
import type { Enclosure, Mount } from '../src/sandbox/seam.ts'

const ROUNDS = 21
const CALLS = 50
const PRODUCT = '/usr/bin/true'

const root = await mkdtemp(join(tmpdir(), 'bench-'))
const work = await mkdtemp(join(root, 'work-'))
const proving = performance.now()
const { sandbox, missing } = await chooseSandbox(sandboxSettingsSchema.parse({}))
if (missing) throw new Error(missing)
show(`Proving ${sandbox.backend}, once a run`, performance.now() - proving)

const calls = (program: string, count: number): Command => ['sh', '-ec', `${program}\n`.repeat(count)]
show('A room that runs no command', await median(() => inRoom(async () => {})))

const bareOnce = await median(() => run(calls(PRODUCT, 1)))
const sealedOnce = await median(() => inRoom((launcher) => run([launcher, ...calls('product', 1)])))
show('Added to a room: both sides started, one product command, closed', sealedOnce - bareOnce)

const bare = await median(() => run(calls(PRODUCT, CALLS)))
await inRoom(async (launcher) => {
  const sealed = await median(() => run([launcher, ...calls('product', CALLS)]))
  show('Added to a product command', (sealed - bare) / CALLS)
})
await rm(root, { recursive: true })

async function inRoom(use: (launcher: string) => Promise<void>): Promise<void> {
  const product = await side([], {})
  const loan = await product.lend({ product: [PRODUCT] })
  const agent = await side(loan.mounts, { PATH: loan.bin })
  await use(agent.launcher)
  await agent.close()
  await product.close()
}

async function side(mounts: Mount[], env: Record<string, string>): Promise<Enclosure> {
  const scratch = await mkdtemp(join(root, 'side-'))
  return sandbox.enclose({ scratch, mounts: [{ path: work, access: 'write' }, ...mounts], env, hosts: [] })
}

async function run(command: Command): Promise<void> {
  const { code, output } = await runCommand(command, { cwd: work, env: { PATH: '/usr/bin:/bin' } })
  if (code !== 0) throw new Error(output)
}

async function median(act: () => Promise<void>): Promise<number> {
  const times: number[] = []
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now()
    await act()
    times.push(performance.now() - start)
  }
  return times.sort((a, b) => a - b)[ROUNDS >> 1] ?? NaN
}

function show(what: string, milliseconds: number): void {
  console.log(`${milliseconds.toFixed(1).padStart(7)} ms  ${what}`)
}
