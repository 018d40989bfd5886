// What the runner, in a worker thread, asks of the host, in the main one.

export interface ScenarioTest {
  name: string
  tags: string[]
  line: number
}

export interface ScenarioOutcome {
  /** Why the scenario was not measured. Findings are never a reason. */
  problem?: string
  /** One line for each finding, for Vitest's own reporters. */
  notes: string[]
  /** For `task.meta.qualityLoop`, which survives a blob report. */
  meta: unknown
}

/** Each takes the scenario file's path. */
export interface Answers {
  describe: ScenarioTest | undefined
  /** Puts the fixtures in, and starts the rooms. */
  launch: undefined
  /** Comes once the rooms have been audited and reviewed. */
  outcome: ScenarioOutcome
  /** Stops what still runs, and comes once the user's files are back. */
  finish: undefined
}

export interface Question {
  id: string
  ask: keyof Answers
  path: string
}

export interface Answer {
  id: string
  value?: unknown
  error?: string
}

declare module 'vitest' {
  interface ProvidedContext {
    qualityLoopChannel: string
  }
}
