import { mkdir, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { maskData, type Mask } from '../base/mask.ts'
import type { Observation } from '../record/schema.ts'

/** Numbers and keeps what was seen, so that it can be quoted. */
export class Notebook {
  readonly entries: Observation[] = []
  readonly #counts = { screen: 0, evidence: 0 }
  readonly #recordDir: string
  readonly #mask: Mask

  constructor(recordDir: string, mask: Mask) {
    this.#recordDir = recordDir
    this.#mask = mask
  }

  note(kind: 'screen' | 'evidence', seen: Omit<Observation, 'source'>): Observation {
    // A check and the survey often take the same look.
    const same = this.entries.find(
      (entry) => seen.action === 'events' && isDeepStrictEqual(entry, { ...seen, source: entry.source }),
    )
    if (same) return same
    const entry = maskData({ source: `${kind}:${++this.#counts[kind]}`, ...seen }, this.#mask)
    this.entries.push(entry)
    return entry
  }

  async notePicture(seen: Omit<Observation, 'source'>, png: Buffer): Promise<Observation> {
    await mkdir(join(this.#recordDir, 'screens'), { recursive: true })
    const entry = this.note('screen', seen)
    const picture = `screens/${entry.source.replace(':', '-')}.png`
    await writeFile(join(this.#recordDir, picture), png)
    return Object.assign(entry, { picture })
  }
}
