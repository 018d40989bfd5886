import { readText } from '../../base/disk.ts'
import { packageFile } from '../../base/paths.ts'
import type { AgentTask } from '../seam.ts'

let ownPrompt: Promise<string> | undefined

/** What rooms share comes first and what is one room's own last, so that a provider's cache serves them all. */
export async function systemPrompt({ system, workplace }: AgentTask, fromServers: string[]): Promise<string> {
  const { bundle, instructions, cwd, home, readable } = workplace
  const skills = bundle?.skills.map(({ name, description }) => `- ${name}: ${description}`) ?? []
  const opening =
    'replace' in system
      ? [system.replace]
      : [await (ownPrompt ??= readText(packageFile('assets/builtin.md'))), system.append]
  return [
    ...opening,
    skills.length > 0 &&
      `Available skills. When one fits the task, open it with the Skill tool first:\n${skills.join('\n')}`,
    ...fromServers,
    instructions && `Project instructions (AGENTS.md). Follow them:\n\n${instructions}`,
    `Working directory: ${cwd}\nHome directory: ${home}`,
    readable.length > 0 && `You may also read: ${readable.join(', ')}`,
  ]
    .flatMap((part) => (part ? part.trim() : []))
    .join('\n\n')
}
