import type { Command } from '../base/process.ts'

export const BACKENDS = ['bubblewrap', 'seatbelt', 'docker', 'podman'] as const
/** `none` runs commands unconfined, with the same environment and lifetime rules. */
export type BackendName = (typeof BACKENDS)[number] | 'none'

/** A path keeps its own name inside. Where mounts nest, the deepest decides. A path that does not exist is passed over. */
export interface Mount {
  path: string
  access: 'read' | 'write' | 'hide'
  /** Opening this hidden file fails, where it would otherwise read as empty. */
  loud?: boolean
}

/** A folder that its owner may go on editing while an enclosure reads it. */
export interface Project {
  root: string
  /** By real path, for what has appeared since the mounts were chosen. */
  isPrivate(path: string): boolean
}

export interface Limits {
  memoryMb: number
  cpus: number
  processes: number
  fileMb: number
}

export interface SandboxSettings {
  backend: BackendName | 'auto'
  /** For Docker and Podman. */
  image?: string
  limits: Limits
}

export interface EnclosureSpec {
  /** An empty folder for the enclosure's own scripts and sockets, outside every writable mount. The caller removes it. */
  scratch: string
  /** What exists inside, besides the system's programs and libraries. */
  mounts: Mount[]
  /** With this, what is hidden stays so when it is replaced, and nothing new appears beside it or in the root. */
  project?: Project
  /** The whole environment. The system's folders are added to the end of `PATH`. */
  env: Record<string, string>
  /** Hosts that can be reached, as `name`, `*.name` or `name:port`. With none, the network is off. */
  hosts: string[]
  /** Have `blockedHosts` name what was asked for even when no host is listed. */
  noteRefusals?: boolean
  /** Ports of this machine's loopback that answer at `localhost` inside, such as a page's origin. */
  ports?: number[]
  /** A folder that is /tmp inside, so that enclosures can share one. Only bubblewrap can; make them all before using any. */
  tmp?: string
  /** An enclosure, not yet used, to share a loopback with. Neither gains the other's `hosts` or `ports`. */
  neighbour?: Enclosure
}

/** Commands of one enclosure that another can run and cannot read. */
export interface Loan {
  /** A folder of shims, for the borrower's `PATH`. */
  bin: string
  /** What the borrower must mount. */
  mounts: Mount[]
}

/** A sealed place. Its processes share a loopback and temporary files, and may outlive the command that started them. */
export interface Enclosure {
  /**
   * An executable: `launcher PROGRAM ARGS...` runs a command inside, in the caller's working folder, with its streams,
   * signals and exit status. None of the caller's variables go in, except those given first as `--env NAME=VALUE`.
   * The first command has this process start the enclosure, so never wait for one synchronously.
   */
  readonly launcher: string
  /** The limits that this backend really enforces here. */
  readonly limits: Partial<Limits>
  /** Of the borrower's variables, only those named in `variables` reach a lent command. */
  lend(commands: Record<string, Command>, variables?: string[]): Promise<Loan>
  /** Starts it now, and not with its first command. That command reports a failure. */
  warmUp(): Promise<void>
  /** If it could not start or has died, the end of a sentence that says so. */
  failure(): string | undefined
  /** The hosts that something inside asked for and was refused, and that might have answered. */
  blockedHosts(): string[]
  /** Its ports at which a connection was dropped, since there was no telling whether a neighbour made it. */
  doubtedPorts(): number[]
  /** The listed ports at which a connection was carried out, and found no server. */
  unansweredPorts(): number[]
  /** The folders that were deleted or replaced from outside since it started. A mount keeps the old one, emptied. */
  lostFolders(): string[]
  /** Resolves once nothing inside is alive. Safe to call twice. */
  close(): Promise<void>
}

export interface Sandbox {
  readonly backend: BackendName
  /** Neighbours keep a loopback each, since this machine cannot join them. */
  readonly keepsApart?: boolean
  enclose(spec: EnclosureSpec): Promise<Enclosure>
}
