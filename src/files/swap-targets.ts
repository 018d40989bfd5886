import { homedir } from 'node:os'
import { isAbsolute, join, resolve } from 'node:path'
import { QualityLoopError } from '../base/error.ts'
import { expandHome, isInside } from '../base/paths.ts'

export interface SwapTarget {
  key: string
  fixture: string
  /** The user's real file. */
  path: string
}

/** Where journals and set-aside files wait. No variable but HOME moves it, as every run must find the same ones. */
export function stateFolder(): string {
  return join(homedir(), '.local', 'state', 'quality-loop')
}

export function overlap(a: string, b: string): boolean {
  return isInside(a, b) || isInside(b, a)
}

/** Reads the keys of `swap`, and refuses those that could not be put back. */
export function swapTargets(swap: Record<string, string>): SwapTarget[] {
  const targets: SwapTarget[] = []
  for (const [key, fixture] of Object.entries(swap)) {
    const spelt = expandHome(key)
    if (!isAbsolute(spelt)) {
      throw badSwap(key, 'must be absolute or start with "~/". Use files for something in the room.')
    }
    const path = resolve(spelt)
    if (overlap(path, stateFolder())) throw badSwap(key, `overlaps ${stateFolder()}. Name a narrower path.`)
    if (overlap(path, fixture)) throw badSwap(key, 'overlaps its own fixture. Keep the fixture elsewhere.')
    const other = targets.find((target) => overlap(target.path, path))
    if (other) throw badSwap(key, `overlaps "${other.key}". Keep one of the two.`)
    targets.push({ key, fixture, path })
  }
  return targets
}

export function badSwap(key: string, fault: string): QualityLoopError {
  return new QualityLoopError('bad-swap', `swap: "${key}" ${fault}`)
}
