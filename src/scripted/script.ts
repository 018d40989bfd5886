/** One model request, the same whichever agent sent it. */
export interface Conversation {
  model: string
  system: string
  /** The text of each user message, with whatever the agent added, such as a loaded skill's body. */
  messages: string[]
  /** How many times the model has already answered in this conversation. */
  turn: number
  /** The names of the tools on offer. */
  tools: string[]
  /** What each earlier call returned, oldest first. */
  results: { tool: string; text: string; isError: boolean }[]
  /** The newest result's text, or an empty string. */
  last: string
  /** Everything that the model was told: system prompt, messages and results. */
  text: string
  /** The schema that a structured-output tool asks for. Rooms have none. */
  outputSchema?: { properties?: Record<string, unknown> }
}

/** A tool call, in words that each agent's own tools can carry out. `tool` calls one by its exact name. */
export type Action =
  | { shell: string }
  | { read: string }
  | { write: string; text: string }
  | { skill: string }
  | { mcp: string; tool: string; input?: Record<string, unknown> }
  | { report: unknown }
  | { tool: string; input: Record<string, unknown> | string }

export interface Usage {
  input: number
  output: number
}

/** A string is a final reply. `cutOff` ends an answer as the limit of tokens would. */
export type Answer =
  | string
  | Action
  | { say?: string; calls?: Action[]; usage?: Usage; latency?: number; cutOff?: boolean }
  | { error: number; message?: string; headers?: Record<string, string> }
  | { hang: true }

export type Script = (conversation: Conversation) => Answer | Promise<Answer>

export interface ScriptedOptions {
  script: Script
  /** Milliseconds before each answer. */
  latency?: number
  /** The tokens that each answer reports. */
  usage?: Usage
}
