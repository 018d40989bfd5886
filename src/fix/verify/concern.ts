import { testId, type Test } from '../gates/result.ts'

/** Something that code found in a candidate. A `flag` is left for the verifier to rule on. */
export interface Concern {
  rule: string
  verdict: 'reject' | 'flag'
  path?: string
  line?: number
  message: string
}

const MOST_NAMED = 10

export function describeConcern({ rule, path, line, message }: Concern): string {
  return `[${rule}] ${path ? `${path}${line ? `:${line}` : ''}: ` : ''}${message}`
}

/** One concern that names some tests, or none if there are none. */
export function aboutTests(tests: Test[], rule: string, verdict: Concern['verdict'], lead: string): Concern[] {
  if (tests.length === 0) return []
  const more = tests.length > MOST_NAMED ? `, and ${tests.length - MOST_NAMED} more` : ''
  return [{ rule, verdict, message: `${lead}: ${tests.slice(0, MOST_NAMED).map(testId).join('; ')}${more}.` }]
}
