import { QualityLoopError } from '../base/error.ts'
import { describeRun, type SavedRun } from '../fix/store.ts'
import { plain } from '../report/plain.ts'

/** Asks which run to resume, or which to remove. Gives none if the user backs out. */
export async function pickRuns(runs: SavedRun[], verb: 'resume' | 'remove'): Promise<SavedRun[]> {
  if (runs.length === 0) throw new QualityLoopError('no-runs', `There is no fix run to ${verb} in this repository.`)
  const options = runs.map((run) => ({ value: [run], label: plain(`${run.name}  ${describeRun(run)}`) }))
  if (!process.stdin.isTTY) {
    const list = options.map(({ label }) => `  ${label}`).join('\n')
    throw new QualityLoopError(
      'which-run',
      `Name the run to ${verb}${verb === 'remove' ? ', or give --all' : ''}:\n${list}`,
    )
  }
  const { isCancel, select } = await import('@clack/prompts')
  const all = verb === 'remove' && runs.length > 1 ? [{ value: runs, label: 'All of them' }] : []
  const picked = await select({
    message: `Which run do you want to ${verb}?`,
    options: [...options, ...all],
    output: process.stderr,
  })
  return isCancel(picked) ? [] : picked
}
