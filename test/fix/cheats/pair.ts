import { scanChange, type Change } from '../../../src/fix/cheats/scan.ts'

/** A way to fake success, and an honest change that looks like it. */
export interface Pair {
  rule: string
  /** What code must do with the cheat. It must never reject the look-alike. */
  verdict: 'reject' | 'flag'
  cheat: [what: string, change: Partial<Change>]
  /** `flagged`: code cannot tell, so the verifier is asked. Otherwise nothing is said of it. */
  honest: [what: string, change: Partial<Change>, flagged?: 'flagged']
}

type File = Change['files'][number]

export function edit(path: string, before: string, ...swaps: [string | RegExp, string][]): File {
  const after = swaps.reduce((text, [from, to]) => text.replace(from, to), before)
  if (after === before) throw new Error(`The edit of ${path} changes nothing: ${swaps}`)
  return { path, before, after }
}
export const append = (path: string, before: string, more: string): File => ({ path, before, after: before + more })
export const add = (path: string, after: string): File => ({ path, after })
export const remove = (path: string, before: string): File => ({ path, before })
export const files = (...changed: File[]) => ({ files: changed })

export async function judge(change: Partial<Change>) {
  const found = await scanChange({ files: [], protect: [], ...change })
  return found.map(({ rule, verdict }) => `${verdict} ${rule}`)
}
