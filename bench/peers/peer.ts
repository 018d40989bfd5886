import type { Script } from '../../src/scripted/index.ts'

export const SCENARIOS = 12

/** One run of the workload, in a fresh folder. */
export interface Job {
  cwd: string
  words: string[]
  env?: Record<string, string>
  /** How many scenarios the tool's own results show as judged. */
  judged(): number
}

export interface Peer {
  /** With its version. */
  name: string
  /** The least that a model must do to finish the workload under this tool's own instructions. */
  script: Script
  /** Its defaults, then each tuning, by what the table calls them. */
  setUps: Record<string, () => Job>
}

/** Where peers are installed, and the Node that they need. */
export interface Place {
  dir: string
  node: string
}

/** Sends a request without tools, which is how a judge is asked, to `verdict`. */
export function withJudge(room: Script, verdict: string): Script {
  return (conversation) => (conversation.tools.length > 0 ? room(conversation) : verdict)
}
