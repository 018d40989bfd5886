// An agent hands only shell-form hooks to the sandbox. Any other form would run on the host, with its credentials.
import { quote } from 'shell-quote'
import { z } from 'zod'
import { QualityLoopError } from '../base/error.ts'
import { readFrontMatter } from './front-matter.ts'
import type { SurfaceFile } from './gather.ts'
import { optionVariable } from './plugin-options.ts'

const hookSchema = z.looseObject({
  type: z.enum(
    ['command', 'prompt', 'agent', 'mcp_tool'],
    'only command, prompt, agent and mcp_tool hooks can run in a room',
  ),
  command: z.string().optional(),
  args: z.array(z.string()).optional(),
  shell: z.literal('bash', 'only bash hooks can run in a room').optional(),
})
const eventsSchema = z.record(z.string(), z.array(z.looseObject({ hooks: z.array(hookSchema) })))

/** The hooks by event, with every command in shell form. Throws for one that cannot be confined. */
export function confineHooks(events: unknown, source: string): z.output<typeof eventsSchema> {
  const parsed = eventsSchema.safeParse(events)
  if (!parsed.success) {
    throw new QualityLoopError('bad-hook', `${source} has hooks that cannot run:\n${z.prettifyError(parsed.error)}`)
  }
  const quoteWord = (word: string): string =>
    word
      .replace(/\$\{user_config\.([^}]+)\}/g, (_whole, key: string) => `\${${optionVariable(key)}}`)
      .split(/(\$\{CLAUDE_\w+\})/)
      .map((part, index) => (index % 2 ? `"${part}"` : quote([part])))
      .join('')
  for (const hook of Object.values(parsed.data).flatMap((groups) => groups.flatMap(({ hooks }) => hooks))) {
    if (hook.args) hook.command = [hook.command ?? '', ...hook.args].map(quoteWord).join(' ')
    delete hook.args
  }
  return parsed.data
}

/** A skill's, command's or agent's text with its hooks confined, or nothing if it has none. */
export async function confineFrontMatter(file: SurfaceFile): Promise<string | undefined> {
  if (!/hooks["']?\s*:/.test(file.content.toString())) return undefined
  const matter = await readFrontMatter(file)
  if (!matter?.fields.hooks) return undefined
  const hooks = confineHooks(matter.fields.hooks, file.source)
  const { stringify } = (await import('yaml')).default
  return `---\n${stringify({ ...matter.fields, hooks }, { lineWidth: 0 })}---\n${matter.body}`
}
