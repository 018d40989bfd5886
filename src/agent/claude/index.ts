import { runCommand } from '../../base/process.ts'
import { findBinary, type Binary } from '../locate.ts'
import type { Agent, AgentHost } from '../seam.ts'
import { startInTurn } from '../start-in-turn.ts'
import { invocation } from './invocation.ts'
import { ClaudeSession } from './session.ts'
import { SIGN_IN, signInFrom } from './sign-in.ts'

const find = (host: AgentHost): Promise<Binary> =>
  findBinary('claude', host, 'npm install -g @anthropic-ai/claude-code')

/** The real Claude Code binary, on the user's own sign-in. */
export const claude: Agent = {
  name: 'claude',

  async locate(host) {
    return { version: (await find(host)).fingerprint }
  },

  async signInProblem(host) {
    const [{ path }, { env }] = await Promise.all([find(host), signInFrom(host.env)])
    // Away from the project, whose .claude/settings.json could sign in here but never in a room.
    const status = await runCommand([path, 'auth', 'status'], { cwd: '/', env, timeoutMs: 30_000 })
    return /"loggedIn":\s*true/.test(status.stdout) ? undefined : `Claude Code is signed out. ${SIGN_IN}`
  },

  async start(task) {
    const [{ path }, { args, env }] = await Promise.all([find(task), invocation(task)])
    return startInTurn([path, ...args], { cwd: task.workplace.cwd, env }, (child) => new ClaudeSession(child, task))
  },
}
