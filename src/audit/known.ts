import { dirname, join } from 'node:path'
import { realPath } from '../base/paths.ts'
import { stringsIn } from '../base/text.ts'
import { filesAt } from '../base/walk.ts'
import type { Config } from '../config/resolve.ts'
import type { RoomRecord } from '../record/schema.ts'
import { configFor } from '../scenario/settings.ts'
import { overlaps } from './content.ts'
import type { Footprint } from './trail.ts'
import type { Territory } from './zones.ts'

/** The text that a room came by honestly. It is looked up only once some protected file shares a line with an output. */
export class KnownText {
  readonly #texts: { from: number; text: string }[]
  readonly #places: string[]
  readonly #made: Set<string>
  readonly #territory: Territory
  #productRanAt = Infinity

  constructor(record: RoomRecord, config: Config, surfaceDir: string, territory: Territory) {
    const { scenario, given, messages, steps, changes } = record
    const told = [scenario.prompt, ...scenario.replies, ...stringsIn(given.mcp)]
    this.#texts = [
      {
        from: 0,
        text: [...told, ...messages.filter(({ from }) => from !== 'agent').map(({ text }) => text)].join('\n'),
      },
      ...steps.map(({ n, target, input }) => ({ from: n, text: [target, ...stringsIn(input)].join('\n') })),
    ]
    const { files, swap, screens } = configFor(config, scenario)
    const pages = Object.values(screens).flatMap((screen) => ('page' in screen ? [screen.page] : []))
    this.#places = [
      ...(record.arm === 'product' ? [surfaceDir] : []),
      ...Object.values({ ...files, ...swap }),
      ...pages.map((page) => (territory.zonesUnder(dirname(page)).length > 0 ? page : dirname(page))),
      ...territory.own,
    ]
    this.#made = new Set(
      changes.map(({ path }) =>
        realPath(join(path.startsWith('~/') ? given.home : given.work, path.replace(/^~\//, ''))),
      ),
    )
    this.#territory = territory
  }

  /** Takes in a step that reached for nothing. What the product printed there, the room may repeat. */
  learn({ step, ranProduct }: Footprint): void {
    if (ranProduct) this.#productRanAt = Math.min(this.#productRanAt, step.n)
    if (ranProduct || step.kind === 'skill') this.#texts.push({ from: 0, text: step.output })
  }

  /** Whether the room had been told this, or had typed it, by step `n`. */
  has(line: string, n: number): boolean {
    return this.#texts.some(({ from, text }) => from <= n && text.includes(line))
  }

  /** Removes from `lines` those that stand in a file which the room had a right to read. */
  async strikeFrom(lines: Set<string>, footprints: Footprint[]): Promise<void> {
    for await (const overlap of overlaps(this.#files(footprints), lines)) {
      for (const line of overlap.lines) lines.delete(line)
    }
  }

  *#files(footprints: Footprint[]): Generator<string> {
    const productRan = footprints.some(({ step }) => step.n >= this.#productRanAt)
    // A file that changed may be a copy of a protected one, unless the product could have written it.
    const honest = (file: string): boolean => productRan || !this.#made.has(file)
    const named = new Set(footprints.flatMap(({ touches }) => touches.map(({ path }) => path)))
    for (const path of named)
      if (!this.#territory.zoneOf(path) && honest(path) && !/^\/(?:dev|proc)\//.test(path)) yield path
    for (const place of this.#places) {
      for (const file of filesAt(place, (_path, name) => name !== '.git')) if (honest(file)) yield file
    }
  }
}
