import type { Command, Env } from '../base/process.ts'
import type { Layout } from './mounts.ts'
import type { BackendName, Limits } from './seam.ts'
import type { SharedTmp } from './shared-tmp.ts'

/** One enclosure, as it is about to start. */
export interface Site {
  layout: Layout
  /** For the backend's own files. Nothing inside can write there. */
  scratch: string
  /** The ports of this machine's loopback that may be reached. */
  ports: number[]
  tmp?: SharedTmp
  /** The `scratch` of a running enclosure whose loopback this one joins. Its server answers at `socket` there. */
  neighbour?: string
}

interface Confined {
  command: Command
  /** For the backend's own program. It does not reach the inside. */
  env?: Env
  /** Variables that commands inside need under this backend. */
  variables?: Record<string, string>
  /** Ends whatever the end of `command` may have left. */
  sweep?(): Promise<unknown>
}

/** All that differs between backends: how an enclosure's first process is shut in. */
export interface Walls {
  backend: BackendName
  limits: Partial<Limits>
  /** `own`: a loopback of its own, which listed ports are carried to. `filtered`: this machine's. `open`: no rule at all. */
  network: 'own' | 'filtered' | 'open'
  /** Whether an enclosure can join another's loopback. */
  joins?: boolean
  /** Whether a command gets its caller's own streams, or copies, which need nothing of Linux. */
  streams: 'hand' | 'copy'
  confine(server: Command, site: Site): Promise<Confined>
}
