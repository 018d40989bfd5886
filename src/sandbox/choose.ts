import { existsSync } from 'node:fs'
import { QualityLoopError, messageOf } from '../base/error.ts'
import { bubblewrapRemedy, bubblewrapWalls } from './bubblewrap.ts'
import { prove } from './canary.ts'
import { containerWalls } from './container.ts'
import { PERL } from './door.ts'
import { sandboxOf } from './enclosure.ts'
import { noWalls } from './none.ts'
import type { BackendName, Sandbox, SandboxSettings } from './seam.ts'
import { seatbeltWalls } from './seatbelt.ts'
import type { Walls } from './walls.ts'

export interface SandboxChoice {
  sandbox: Sandbox
  /** Why `auto` found no working backend, and the command that mends it. */
  missing?: string
}

type Backend = Exclude<BackendName, 'none'>

/** A container engine is never picked unasked, since it would download an image. */
const NATIVE: Partial<Record<NodeJS.Platform, Backend>> = { linux: 'bubblewrap', darwin: 'seatbelt' }

const proven = new Map<string, Promise<Sandbox>>()

/** A backend is given out only after it has kept a canary from being read. One that is asked for by name and fails throws. */
export async function chooseSandbox(settings: SandboxSettings): Promise<SandboxChoice> {
  const unconfined = sandboxOf(noWalls())
  if (settings.backend === 'none') return { sandbox: unconfined }
  if (settings.backend !== 'auto') return { sandbox: await provenOnce(settings.backend, settings) }
  const native = NATIVE[process.platform]
  if (!native) return { sandbox: unconfined, missing: 'This system has no sandbox. On Windows, use WSL: wsl --install' }
  return provenOnce(native, settings).then(
    (sandbox) => ({ sandbox }),
    (error) => ({ sandbox: unconfined, missing: messageOf(error) }),
  )
}

function provenOnce(backend: Backend, settings: SandboxSettings): Promise<Sandbox> {
  const key = JSON.stringify([backend, settings.image, settings.limits])
  const sandbox = proven.get(key) ?? open(backend, settings)
  proven.set(key, sandbox)
  return sandbox
}

async function open(backend: Backend, settings: SandboxSettings): Promise<Sandbox> {
  if (!existsSync(PERL)) {
    throw new QualityLoopError('no-sandbox', `The sandbox needs ${PERL}. Install your system's perl package.`)
  }
  const sandbox = sandboxOf(await wallsOf(backend, settings))
  await prove(sandbox).catch((cause: unknown) => {
    const remedy = backend === 'bubblewrap' ? bubblewrapRemedy(messageOf(cause)) : undefined
    const problem = `The ${backend} sandbox does not work here (${messageOf(cause)}).`
    throw new QualityLoopError('no-sandbox', remedy ? `${problem} ${remedy}` : problem, { cause })
  })
  return sandbox
}

async function wallsOf(backend: Backend, settings: SandboxSettings): Promise<Walls> {
  if (backend === 'bubblewrap') return bubblewrapWalls(settings.limits)
  return backend === 'seatbelt' ? seatbeltWalls(settings.limits) : containerWalls(backend, settings)
}
