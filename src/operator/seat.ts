import { mkdir, mkdtemp } from 'node:fs/promises'
import { join } from 'node:path'
import { z } from 'zod'
import { openDialogue, type Dialogue, type DialogueOptions } from '../agent/dialogue.ts'
import { loadAgent } from '../agent/registry.ts'
import type { AgentHost, McpEndpoint } from '../agent/seam.ts'
import { readText } from '../base/disk.ts'
import { packageFile } from '../base/paths.ts'
import type { RoleSettings } from '../config/schema.ts'

export interface OperatorSettings extends Omit<DialogueOptions, 'timeoutMs'> {
  role: RoleSettings & { timeout: number }
  host: AgentHost
  /** A folder that no room can reach, for the operator's own. The caller removes it. */
  scratch: string
}

interface Assignment {
  /** The name of its brief in `assets/`, without `.md`. */
  brief: string
  /** What it must answer with. */
  output: z.ZodType
  /** Folders that it may read. It works in the first. */
  readable?: string[]
  mcp?: Record<string, McpEndpoint>
}

/** The agent that judges: it has no shell, no writing tools, and only the MCP servers it is handed. */
export interface Operator {
  /** Starts one, which waits for `say`. The caller closes it. */
  start(assignment: Assignment, role?: RoleSettings): Promise<Dialogue>
}

const MOST_TURNS = 40

export function createOperator({ role: usual, host, scratch: parent, ...options }: OperatorSettings): Operator {
  return {
    async start({ brief, output, readable = [], mcp = {} }, role = usual) {
      const [agent, system, own] = await Promise.all([
        loadAgent(role.agent ?? usual.agent ?? 'claude'),
        readText(packageFile(`assets/${brief}.md`)),
        mkdtemp(join(parent, 'operator-')),
      ])
      const [home, scratch] = [join(own, 'home'), join(own, 'state')]
      await Promise.all([mkdir(home), mkdir(scratch)])
      const { $schema: _, ...schema } = z.toJSONSchema(output, { target: 'draft-7', io: 'input' })
      const workplace = {
        cwd: readable[0] ?? home,
        home,
        tmp: home,
        scratch,
        readable,
        writable: [],
        mcp,
        shell: false,
      }
      return openDialogue(
        agent,
        {
          ...host,
          workplace,
          model: role.model,
          system: { replace: system },
          output: schema,
          maxTurns: MOST_TURNS,
        },
        { ...options, timeoutMs: usual.timeout },
      )
    },
  }
}
