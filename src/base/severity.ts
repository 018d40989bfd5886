/** Most severe first. */
export const SEVERITIES = ['critical', 'high', 'medium', 'low'] as const
export type Severity = (typeof SEVERITIES)[number]

/** Lower is worse. */
export function rank(severity: Severity): number {
  return SEVERITIES.indexOf(severity)
}
