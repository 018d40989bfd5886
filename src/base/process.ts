import type { Readable, Writable } from 'node:stream'
import { execa } from 'execa'
import { guard } from './guard.ts'
import { killGroup } from './kill.ts'

/** A program and its arguments. No shell reads it. */
export type Command = readonly string[]
export type Env = Record<string, string | undefined>

export interface LaunchOptions {
  cwd: string
  /** The child's whole environment: nothing is inherited. */
  env: Env
}

interface Exit {
  /** Absent when the program was killed or could not start. */
  code?: number
  /** In words, such as "exited with status 1". */
  how: string
}

export interface Child {
  pid: number | undefined
  stdin: Writable
  stdout: Readable
  stderr: Readable
  /** Never rejects. Read or resume both output streams, or a full pipe holds the child up. */
  exited: Promise<Exit>
  /** Freezes the child's process group, or lets it go on. */
  pause(paused: boolean): void
  /** Ends the child's process group: SIGTERM, then SIGKILL after `graceMs`. */
  stop(graceMs?: number): Promise<Exit>
}

const STRAGGLER_MS = 500

/** Starts a child in a process group of its own, which ends with the child, or with this process if that dies first. */
export function launch([file = '', ...args]: Command, { cwd, env }: LaunchOptions): Child {
  const child = execa(file, args, { cwd, env, extendEnv: false, detached: true, buffer: false, reject: false })
  const { pid, stdin, stdout, stderr } = child
  const signal = (name: NodeJS.Signals): void => void (pid && killGroup(pid, name))
  const release = pid ? guard({ group: pid }) : undefined
  let alive = pid !== undefined
  stdin.on('error', () => {}) // A child that exits without reading is reported through `exited`.
  child.once('exit', () => {
    alive = false
    signal('SIGKILL')
    release?.()
    // A process that left the group can hold the pipes open for ever.
    setTimeout(
      () => [stdout, stderr].forEach((stream) => stream.readableEnded || stream.push(null)),
      STRAGGLER_MS,
    ).unref()
  })
  const exited = child.then(({ exitCode, signal: killedBy, code }): Exit => {
    if (exitCode !== undefined) return { code: exitCode, how: `exited with status ${exitCode}` }
    return { how: killedBy ? `was killed by ${killedBy}` : `could not start (${code ?? 'unknown cause'})` }
  })
  const pause = (paused: boolean): void => void (alive && signal(paused ? 'SIGSTOP' : 'SIGCONT'))
  const stop = async (graceMs = 1000): Promise<Exit> => {
    if (!alive) return exited
    signal(graceMs > 0 ? 'SIGTERM' : 'SIGKILL')
    pause(false)
    const timer = setTimeout(() => alive && signal('SIGKILL'), graceMs)
    return exited.finally(() => clearTimeout(timer))
  }
  return { pid, stdin, stdout, stderr, exited, pause, stop }
}

export interface RunOptions extends LaunchOptions {
  input?: string
  timeoutMs?: number
  /** The command is stopped once it has printed this many characters. */
  mostOutput?: number
  signal?: AbortSignal
}

export interface Ran extends Exit {
  stdout: string
  /** Both streams, in the order they arrived. */
  output: string
  /** The limit that stopped it. */
  cut?: 'time' | 'output'
}

/** Runs a command to its end. Only an abort rejects. */
export async function runCommand(command: Command, options: RunOptions): Promise<Ran> {
  const { input = '', timeoutMs = 600_000, mostOutput = 16_000_000, signal } = options
  signal?.throwIfAborted()
  const child = launch(command, options)
  const seen: Pick<Ran, 'stdout' | 'output' | 'cut'> = { stdout: '', output: '' }
  const stop = (): void => void child.stop()
  const cutOff = (limit: 'time' | 'output'): void => {
    seen.cut ??= limit
    stop()
  }
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (chunk: string) => {
      if (seen.cut === 'output') return
      const kept = chunk.slice(0, mostOutput - seen.output.length)
      seen.output += kept
      if (stream === child.stdout) seen.stdout += kept
      if (kept !== chunk) cutOff('output')
    })
  }
  const timer = setTimeout(cutOff, timeoutMs, 'time')
  signal?.addEventListener('abort', stop)
  child.stdin.end(input)
  const exit = await child.exited
  clearTimeout(timer)
  signal?.removeEventListener('abort', stop)
  signal?.throwIfAborted()
  if (!seen.cut) return { ...exit, ...seen }
  const limit = seen.cut === 'time' ? `${timeoutMs / 1000} s` : `${mostOutput} characters of output`
  return { ...seen, how: `was cut off after ${limit}` }
}
