import { existsSync, readFileSync } from 'node:fs'
import { availableParallelism, release } from 'node:os'
import type { Command } from '../base/process.ts'
import type { Limits } from './seam.ts'

export const MB = 2 ** 20

/** Those of the limits that Linux can hold a process to without a control group, which most users cannot make. */
export function enforceable({ memoryMb, processes, fileMb }: Limits): Partial<Limits> {
  if (!existsSync('/usr/bin/prlimit')) return {}
  // Linux exempts root, and before 5.14 counts the user's processes outside the enclosure too.
  const countsProcesses = process.getuid?.() !== 0 && release().localeCompare('5.14', 'en', { numeric: true }) >= 0
  return { memoryMb, fileMb, ...(countsProcesses && { processes }) }
}

// The limit is on data, since Node, Go, Java and Chromium reserve far more address space than they use.
export function limiter({ memoryMb, fileMb, processes }: Partial<Limits>): Command {
  if (!memoryMb || !fileMb) return []
  const counted = processes ? [`--nproc=${processes}`] : []
  return ['/usr/bin/prlimit', `--data=${memoryMb * MB}`, `--fsize=${fileMb * MB}`, '--core=0', ...counted]
}

let nextCpu = 0

// Enclosures take the CPUs in turn. A program can undo this, so it is not reported as a limit.
export function pinner(cpus: number): Command {
  if (cpus >= availableParallelism() || !existsSync('/usr/bin/taskset')) return []
  const ranges = /^Cpus_allowed_list:\s*(.*)/m.exec(readFileSync('/proc/self/status', 'utf8'))?.[1] ?? '0'
  const allowed = ranges.split(',').flatMap((range) => {
    const [first = 0, last = first] = range.split('-').map(Number)
    return Array.from({ length: last - first + 1 }, (_, index) => first + index)
  })
  return ['/usr/bin/taskset', '-c', Array.from({ length: cpus }, () => allowed[nextCpu++ % allowed.length]).join(',')]
}
