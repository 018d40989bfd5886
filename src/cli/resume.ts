import { reopenRun } from '../fix/begin.ts'
import { listRuns, runNamed } from '../fix/store.ts'
import { pickRuns } from './fix-picker.ts'
import { finish, inSession, type SharedOptions } from './fix-session.ts'

export function resume(name: string | undefined, options: SharedOptions): Promise<void> {
  return inSession(options, async (session, cleanup) => {
    const runs = await listRuns(process.cwd())
    const open = runs.filter(({ state, status }) => state && status !== 'complete' && status !== 'running')
    // With nobody to ask and only one choice, there is nothing to pick.
    const [only] = open.length === 1 && !process.stdin.isTTY ? open : []
    const [chosen] = name ? [runNamed(runs, name)] : only ? [only] : await pickRuns(open, 'resume')
    if (!chosen)
      return { data: { outcome: 'interrupted', branch: '', iterations: 0 }, text: 'Nothing was resumed.', ok: false }
    return finish(await reopenRun(chosen.dir, session, cleanup))
  })
}
