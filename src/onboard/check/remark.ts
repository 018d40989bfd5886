import { messageOf } from '../../base/error.ts'

/** One thing that `check` saw. A `problem` would stop a run or mislead an agent, and says how to mend it. */
export interface Remark {
  level: 'ok' | 'warning' | 'problem'
  text: string
}

export const ok = (text: string): Remark => ({ level: 'ok', text })
export const warning = (text: string): Remark => ({ level: 'warning', text })
export const problem = (cause: unknown): Remark => ({ level: 'problem', text: messageOf(cause) })
