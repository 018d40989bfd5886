import { appendFileSync, mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import type { DialogueOptions } from '../agent/dialogue.ts'
import { maskData, type Mask } from '../base/mask.ts'

/** Starts a room's folder afresh, and saves its stream and steps as they come, so that a kill loses none. */
export function startTape(dir: string, mask: Mask): Required<Pick<DialogueOptions, 'onRaw' | 'onStep'>> {
  rmSync(dir, { recursive: true, force: true })
  mkdirSync(dir, { recursive: true })
  const append = (file: string, line: string): void => {
    try {
      appendFileSync(join(dir, file), `${line}\n`)
    } catch {
      // This runs inside a stream's listener. A full disk is reported when the record itself is saved.
    }
  }
  return {
    onRaw: (line) => append('stream.jsonl', mask(line)),
    onStep: (step) => append('steps.jsonl', JSON.stringify(maskData(step, mask))),
  }
}
