import type { Config } from '../../config/resolve.ts'
import type { Step } from '../../record/schema.ts'
import type { Server } from '../../surface/servers.ts'
import type { Surface } from '../../surface/surface.ts'

/** What a room was and was not given, for telling our doing from the product's. */
export interface Scene {
  config: Config
  surface: Surface
  servers: Server[]
  shell: boolean
  /** The variables that reach the CLI from the room's shell. */
  lent: string[]
  /** The fixtures that the product side could not open. */
  hidden: string[]
  /** Whether the network was really shut. */
  confined: boolean
  /** Whether there are two sides, which could not share a loopback. */
  apart: boolean
  /** The hosts that each side was refused. */
  blocked: { room: string[]; product: string[] }
  /** The listed ports at which this machine had no server. */
  unanswered: number[]
  /** The folders that each side lost when they were replaced from outside. */
  replaced: { room: string[]; product: string[] }
  openedMs: number
}

export const NAMELESS_FAILURE =
  /fetch failed|Connection refused|dial tcp|failure in name resolution|Network is unreachable/

/** Update checks, telemetry and a browser's own housekeeping. */
const IN_BACKGROUND =
  /^(?:registry\.npmjs\.org|pypi\.org|(?:accounts|www|[\w.]*clients\d*)\.google\.com|(?:update|safebrowsing|[\w-]+-pa|content-autofill)\.googleapis\.com)$|telemetry|analytics|sentry|posthog|segment\.(?:io|com)|\.gvt1\.com$/

/** The hosts that the product was refused. One that programs call in the background counts only if a step shows it. */
export function hostsMissed(steps: Step[], { blocked }: Scene): string[] {
  const shows = (host: string): boolean =>
    steps.some(({ output, outcome }) => outcome === 'error' && (output.includes(host) || NAMELESS_FAILURE.test(output)))
  return blocked.product.filter((host) => !IN_BACKGROUND.test(host) || shows(host))
}

export function callsProduct({ kind, target }: Step, { config }: Scene): boolean {
  const isCli = (word: string): boolean => Object.hasOwn(config.product.cli, word)
  return kind === 'mcp' || (kind === 'shell' && target.split(/[\s;&|()`]+/).some(isCli))
}
