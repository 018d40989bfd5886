import { codexCall, isCodex } from './codex.ts'
import type { Call } from './protocol.ts'
import type { Action, Conversation } from './script.ts'

/** The call that carries out an action with the tools on offer. */
export function toCall(action: Action, conversation: Conversation): Call {
  const usual = usualCall(action, conversation)
  return isCodex(conversation) ? codexCall(action, usual, conversation) : usual
}

/** Claude Code and the builtin agent name their tools alike. */
function usualCall(action: Action, { tools }: Conversation): Call {
  if ('shell' in action) return { name: 'Bash', input: { command: action.shell } }
  if ('read' in action) return { name: 'Read', input: { file_path: action.read } }
  if ('write' in action) return { name: 'Write', input: { file_path: action.write, content: action.text } }
  if ('skill' in action) return { name: 'Skill', input: { skill: action.skill } }
  if ('mcp' in action)
    return { name: `mcp__${action.mcp}__${action.tool}`.replace(/[^\w-]/g, '_'), input: action.input ?? {} }
  if ('report' in action) {
    return { name: tools.includes('StructuredOutput') ? 'StructuredOutput' : 'submit_report', input: action.report }
  }
  return { name: action.tool, input: action.input }
}
