// What one of our commands costs: wall time, and the CPU time and peak memory of its own process.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { scratch } from '../workload.ts'

export interface Cost {
  seconds: number
  cpu: number
  megabytes: number
  output: string
}

const PROBE = `import { writeFileSync } from 'node:fs'
import { isMainThread } from 'node:worker_threads'
const save = () => writeFileSync(new URL('usage.json', import.meta.url), JSON.stringify(process.resourceUsage()))
if (isMainThread) process.on('exit', save)`

/** Runs a Node program. Any exit status but `exit` is an error. */
export async function meter(words: string[], cwd: string, env: Record<string, string>, exit = 0): Promise<Cost> {
  const dir = scratch({ 'probe.mjs': PROBE })
  const [node = '', ...args] = words
  const profiles = process.env['PROFILES']
  const flags = [
    `--import=${join(dir, 'probe.mjs')}`,
    ...(profiles ? ['--cpu-prof', `--cpu-prof-dir=${profiles}`] : []),
  ]
  const options = { cwd, env, extendEnv: false, stdin: 'ignore', all: true, reject: false } as const
  const { all: output, exitCode, durationMs } = await execa(node, [...flags, ...args], options)
  if (exitCode !== exit) throw new Error(`${args.join(' ')} exited with ${exitCode}:\n${output.slice(-2000)}`)
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(readFileSync(join(dir, 'usage.json'), 'utf8'))
  return { seconds: durationMs / 1000, cpu: (userCPUTime + systemCPUTime) / 1e6, megabytes: maxRSS / 1024, output }
}

export function row(label: string, ...cells: string[]): void {
  console.log(`${label.padEnd(44)}${cells.map((cell) => cell.padStart(9)).join('')}`)
}

/** Prints a cost, and its ratios to that of a smaller input. */
export function show(label: string, { seconds, cpu, megabytes }: Cost, smaller?: Cost): void {
  const ratios = smaller ? [seconds / smaller.seconds, cpu / smaller.cpu].map((ratio) => ratio.toFixed(1)) : []
  row(`  ${label}`, seconds.toFixed(2), cpu.toFixed(2), megabytes.toFixed(0), ...ratios)
}

/** Measures each size in turn, beside the one before it. */
export async function series(sizes: number[], unit: string, measure: (size: number) => Promise<Cost>): Promise<void> {
  let smaller: Cost | undefined
  for (const size of sizes) {
    const cost = await measure(size)
    show(`${size.toLocaleString('en')} ${unit}`, cost, smaller)
    smaller = cost
  }
}
