import { messageOf } from '../../base/error.ts'
import { filesIn, managedNote } from '../managed.ts'
import type { Agent } from '../seam.ts'
import { startInTurn } from '../start-in-turn.ts'
import { ReportDesk } from '../tools/report.ts'
import { AppServer } from './app-server.ts'
import { findCodex } from './binary.ts'
import { prepareHome } from './home.ts'
import { CodexSession } from './session.ts'
import { signInFrom } from './sign-in.ts'
import { startThread } from './thread.ts'

const START_MS = 180_000
const MANAGED_FILES = ['config.toml', 'managed_config.toml', 'requirements.toml', 'rules', 'skills']

/** The real Codex binary, on the user's own sign-in. */
export const codex: Agent = {
  name: 'codex',
  needsShell: true,

  locate: async (host) => ({ version: (await findCodex(host)).fingerprint }),

  programFiles: async (host) => (await findCodex(host)).files,

  signInProblem: ({ env }) => signInFrom(env).then(() => undefined, messageOf),

  async start(task) {
    const [{ path }, signIn] = await Promise.all([findCodex(task), signInFrom(task.env)])
    const env = await prepareHome(task, path, signIn)
    for (const note of managedNote('Codex', filesIn('/etc/codex', MANAGED_FILES))) task.onEvent(note)
    const desk = task.output && new ReportDesk(task.output)
    const place = { cwd: task.workplace.scratch, env }
    const server = await startInTurn([path, 'app-server'], place, (child) => new AppServer(child))
    const timer = setTimeout(() => void server.stop(), START_MS)
    try {
      return new CodexSession(server, task, await startThread(server, task, signIn, desk), desk)
    } catch (error) {
      await server.stop()
      throw error
    } finally {
      clearTimeout(timer)
    }
  },
}
