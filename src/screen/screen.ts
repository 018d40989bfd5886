import type { Mask } from '../base/mask.ts'
import type { RoomPlan } from '../room/furnish.ts'
import type { Scenario } from '../scenario/schema.ts'

/** The room that screens are put up for. `fill` is not called before the stage has given its own values. */
export interface Setting extends RoomPlan {
  scenario: Scenario
  recordDir: string
  mask: Mask
}

/** A page or a terminal that is up. */
export interface Screen {
  /** Its program has exited, so it will not change. */
  readonly ended?: boolean
  read(): Promise<string>
  /** A PNG. */
  picture(): Promise<Buffer>
  /** Each item is a key, such as `Enter` or `Control+c`, or else text to type. */
  keys(keys: string[]): Promise<void>
  close(): Promise<void>
}
