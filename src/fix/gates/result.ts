import { z } from 'zod'

export const gateSchema = z.object({
  /** A shell command line. */
  command: z.string(),
  /** It has to pass in the end even if it fails at the base. One that recon found need not. */
  demanded: z.boolean(),
})

/** Stands for a file or package as a whole: one that did not load, or a script with no named tests. */
export const WHOLE_FILE = '(whole file)'

export const testSchema = z.object({
  /** From the top of the repository. For Go it is the package, and for Cargo the target. */
  file: z.string(),
  name: z.string(),
  status: z.enum(['passed', 'failed', 'skipped']),
})
export type Test = z.infer<typeof testSchema>

const RUNNERS = ['vitest', 'jest', 'node:test', 'pytest', 'go test', 'cargo test'] as const
export type Runner = (typeof RUNNERS)[number]

const inventorySchema = z.object({ runners: z.array(z.enum(RUNNERS)), tests: z.array(testSchema) })
export type Inventory = z.infer<typeof inventorySchema>

export const gateResultSchema = gateSchema.extend({
  passed: z.boolean(),
  exit: z.int().optional(),
  /** In words, such as "exited with status 1". */
  how: z.string(),
  /** Absent when no known runner reported: the count is then unknown, and the exit status decides. */
  inventory: inventorySchema.optional(),
  /** The log's file, relative to the run's folder. */
  log: z.string(),
})
export type GateResult = z.infer<typeof gateResultSchema>

export function testId({ file, name }: Test): string {
  return `${file} > ${name}`
}

/** Every test of some gates, by id. */
export function testsOf(...results: (GateResult | undefined)[]): Map<string, Test> {
  return new Map(results.flatMap((result) => result?.inventory?.tests ?? []).map((test) => [testId(test), test]))
}

export function testsThat(status: Test['status'], ...results: (GateResult | undefined)[]): Test[] {
  return [...testsOf(...results).values()].filter((test) => test.status === status)
}

export function describeGate(result: GateResult): string {
  const counts = testSchema.shape.status.options.map((status) => `${testsThat(status, result).length} ${status}`)
  const tests = result.inventory ? `${result.inventory.runners.join(', ')}: ${counts.join(', ')}` : 'test count unknown'
  return `${result.passed ? 'green' : 'red'}: \`${result.command}\` ${result.how} (${tests})`
}
