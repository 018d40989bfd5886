import { escapeRegExp } from '../base/text.ts'
import type { Check, Scenario } from './schema.ts'

type Values = Record<string, string>

const PLACEHOLDER = /\{\{([^{}\n]+)\}\}/g

/** Fills each `{{key}}` that has a value. Others stay, and a value is never searched for more. */
export function fillText(text: string, values: Values): string {
  return text.replace(PLACEHOLDER, (whole, key: string) => (Object.hasOwn(values, key) ? values[key]! : whole))
}

export function placeholdersIn(text: string): string[] {
  return [...text.matchAll(PLACEHOLDER)].map(([, key]) => key!)
}

export function fillScenario(scenario: Scenario, values: Values): Scenario {
  const fill = (text: string): string => fillText(text, values)
  const { prompt, replies, criteria, screen, liveCheck, checks } = scenario
  return {
    ...scenario,
    prompt: fill(prompt),
    replies: replies.map(fill),
    criteria: criteria.map((criterion) => ({ ...criterion, text: fill(criterion.text) })),
    screen: screen && fill(screen),
    liveCheck: liveCheck && fill(liveCheck),
    checks: checks.map((check) => fillCheck(check, values)),
  }
}

export function fillCheck(check: Check, values: Values): Check {
  // In a pattern, a value such as "C++" stands for itself.
  const literal = Object.fromEntries(Object.entries(values).map(([key, value]) => [key, escapeRegExp(value)]))
  return JSON.parse(JSON.stringify(check), (key, value: unknown) =>
    typeof value === 'string' ? fillText(value, key === 'matches' ? literal : values) : value,
  ) as Check
}
