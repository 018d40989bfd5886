import type { Cleanup } from '../base/cleanup.ts'
import type { Mask } from '../base/mask.ts'
import type { Config } from '../config/resolve.ts'
import type { Sandbox } from '../sandbox/seam.ts'
import type { Scenario } from '../scenario/schema.ts'

/** The room that screens are put up for. */
export interface Setting {
  config: Config
  scenario: Scenario
  /** `scratch` is out of the room's reach. */
  folders: { work: string; home: string; scratch: string }
  recordDir: string
  sandbox: Sandbox
  mask: Mask
  cleanup: Cleanup
  signal: AbortSignal
  /** Fills a declared command's placeholders. It is first called once the stage has its own values. */
  fill?(text: string): string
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
