// Codex has a shell in place of file and skill tools, and its newer models call every tool from JavaScript.
import { quote } from 'shell-quote'
import type { Call } from './protocol.ts'
import type { Action, Conversation } from './script.ts'

/** The longest that Codex waits for a command before it hands back. */
const WAIT_MS = 30_000

// Prints a tool's result, whatever its shape, as the other agents word it.
const SHOW = `
if (typeof result === 'string') text(result)
else if (Array.isArray(result?.content)) text(result.content.map((part) => part.text ?? '').join('\\n'))
else text((result?.exit_code ? 'Exit code ' + result.exit_code + '\\n' : '') + (result?.output ?? ''))`

export function isCodex({ tools }: Conversation): boolean {
  return tools.includes('exec') || tools.includes('exec_command') || tools.includes('apply_patch')
}

/** Carries out an action with Codex's tools. `usual` is the call that any other agent would get. */
export function codexCall(action: Action, usual: Call, { tools, system }: Conversation): Call {
  const cmd = tools.includes(usual.name) ? undefined : commandFor(action, system)
  const { name, input } = cmd === undefined ? usual : { name: 'exec_command', input: { cmd, yield_time_ms: WAIT_MS } }
  const plain = name.replace(/\W/g, '_')
  if (name === 'exec') return { name, input, freeform: true }
  if (tools.includes('exec')) {
    const call = `const result = await tools.${plain}(${JSON.stringify(input)})`
    return { name: 'exec', input: `// @exec: {"yield_time_ms": ${4 * WAIT_MS}}\n${call}${SHOW}`, freeform: true }
  }
  const [, namespace, tool = plain] = /^(mcp__.+?)__(.+)/.exec(plain) ?? []
  return { name: tool, namespace, input }
}

/** A result without the lines that Codex puts before it. */
export function fromCodex(output: string): string {
  const [head = ''] = /^(?:Chunk ID|Wall time|Script \w+)[^]*?\nOutput:\n*/.exec(output) ?? []
  const code = /^Process exited with code ([1-9]\d*)/m.exec(head)?.[1]
  return head ? `${code ? `Exit code ${code}\n` : ''}${output.slice(head.length).trimEnd()}` : output
}

/** Codex lists a skill's file as `r0/name/SKILL.md`, and says elsewhere what `r0` is. */
export function withWholePaths(system: string): string {
  const roots = new Map([...system.matchAll(/^- `(r\d+)` = `(.+)`$/gm)].map(([, alias, path]) => [alias, path]))
  return system.replace(/(?<=\(file: )r\d+/g, (alias) => roots.get(alias) ?? alias)
}

/** The tools that the description of `exec` declares. */
export function toolsInScript(description: string): { name: string; parameters?: object }[] {
  return [...description.matchAll(/^### `(\w+)`.*\n(?:.* Schema: (\{.*\})$)?/gm)].map(([, name = '', schema]) => ({
    name,
    parameters: schema ? (JSON.parse(schema) as object) : undefined,
  }))
}

function commandFor(action: Action, system: string): string | undefined {
  if ('shell' in action) return action.shell
  if ('read' in action) return `cat ${shellPath(action.read)}`
  if ('skill' in action) return `cat ${shellPath(skillFile(action.skill, system))}`
  if (!('write' in action)) return undefined
  const { write: path, text } = action
  // A patch ends every file with a newline, and does not know `~`.
  if (!text.endsWith('\n') || path.startsWith('~')) {
    return `mkdir -p ${shellPath(path.replace(/[^/]*$/, '') || '.')} && printf %s ${quote([text])} > ${shellPath(path)}`
  }
  const lines = text.slice(0, -1).split('\n')
  const patch = ['*** Begin Patch', `*** Add File: ${path}`, ...lines.map((line) => `+${line}`), '*** End Patch']
  return `apply_patch <<'EOF'\n${patch.join('\n')}\nEOF`
}

function skillFile(name: string, system: string): string {
  const bare = name.replace(/^.*:/, '')
  const listed = [...system.matchAll(/^- (?:\S+:)?(\S+): .*\(file: (.+)\)$/gm)].find((match) => match[1] === bare)
  return listed?.[2] ?? `${bare}/SKILL.md`
}

function shellPath(path: string): string {
  return path.startsWith('~/') ? `~/${quote([path.slice(2) || '.'])}` : quote([path])
}
