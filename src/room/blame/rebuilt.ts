// The user goes on working during a run, and a build often starts by deleting what the product runs from.
import { statSync } from 'node:fs'
import { quietly } from '../../base/error.ts'
import { isInside, portablePath } from '../../base/paths.ts'
import type { Step } from '../../record/schema.ts'
import { callsProduct, type Scene } from './scene.ts'

const MISSING = /^.*(?:Cannot find (?:module|package)|No module named|ENOENT|No such file).*$/gim
const PATH = /\/[^\s'"`:,]+/g

/** Why the room is not measured, if a step may have missed files that were there before a rebuild, or came with it. */
export function failedOnRebuild(steps: Step[], scene: Scene): string | undefined {
  for (const step of steps.filter(({ kind }) => kind === 'shell' || kind === 'mcp')) {
    const path = rebuiltUnder(step, scene)
    if (!path) continue
    const name = portablePath(path, scene.config.root)
    return `Step ${step.n} may have failed because ${name} was deleted or rebuilt while the room ran. Run it again.`
  }
  return undefined
}

function rebuiltUnder(step: Step, scene: Scene): string | undefined {
  const { config, replaced, openedMs } = scene
  const isProducts = callsProduct(step, scene)
  const missing = step.output.slice(-20_000).match(MISSING) ?? []
  // A pipe hides a command's status, and a product may put a missing file in any words.
  if (missing.length === 0 && !(isProducts && step.outcome === 'error')) return undefined
  if (!isProducts) return replaced.room[0]
  const isNew = (path: string): boolean => (quietly(() => statSync(path).ctimeMs) ?? 0) > openedMs
  const named = missing.flatMap((line) => line.match(PATH) ?? [])
  return replaced.product[0] ?? named.find((path) => isInside(path, config.root) && isNew(path))
}
