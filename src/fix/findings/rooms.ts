import { existsSync } from 'node:fs'
import { cp } from 'node:fs/promises'
import { join } from 'node:path'
import { quote } from 'shell-quote'
import { z } from 'zod'
import { Budget, OverBudget } from '../../agent/budget.ts'
import { readJson } from '../../base/disk.ts'
import { ifMissing } from '../../base/error.ts'
import { clip, count } from '../../base/text.ts'
import type { Config } from '../../config/resolve.ts'
import { roomResultSchema, type RoomResult } from '../../findings/schema.ts'
import { HISTORY_FILE } from '../../history/store.ts'
import { measure } from '../../run/measure.ts'
import type { RunEvent } from '../../run/run.ts'
import type { Project } from '../project.ts'
import { isOutOfMoney, outOfMoney } from '../roles/ask.ts'
import type { Run } from '../run.ts'
import { aimAt } from './aim.ts'
import { pastedCriteria } from './bundle.ts'

/** The commit cannot be measured, for a reason that lies in it. */
export class Unfit extends Error {}

const savedSchema = z.object({ version: z.literal(1), rooms: z.array(roomResultSchema) })

/**
 * Every room that has ever run on these files, after starting those still missing from `wanted`. A room that was lost
 * to an outage is made up for, and one that gave a result is never run again.
 */
export async function roomsOn(
  run: Run,
  project: Project,
  commit: string,
  wanted: Record<string, number>,
): Promise<RoomResult[]> {
  const tree = await run.clone.treeOf(commit)
  const file = `rooms/${tree}.json`
  const earlier = (await readJson(join(run.dir, file), savedSchema).catch(ifMissing))?.rooms ?? []
  const missing = Object.entries(wanted)
    .map(
      ([name, rooms]) =>
        [
          name,
          rooms - earlier.filter((room) => room.scenario === name && room.status !== 'not-measured').length,
        ] as const,
    )
    .filter(([, rooms]) => rooms > 0)
  if (missing.length === 0) return earlier
  if (isOutOfMoney(run, 'verifier')) throw outOfMoney(run)

  const { config, files } = await buildFor(run, project, commit)
  if (commit !== run.state.base) await run.save({ attempts: [...new Set([...run.state.attempts, tree])] })
  const total = missing.reduce((sum, [, rooms]) => sum + rooms, 0)
  run.console.say(`Measuring the ${commit === run.state.base ? 'base' : 'candidate'} in ${count(total, 'new room')}.`)
  run.show('rooms')
  const budget = new Budget(run.settings.budget - run.state.costUsd)
  const rooms = [...earlier]
  let charged = 0
  const save = (): Promise<void> => run.write(file, JSON.stringify({ version: 1, rooms }))
  const charge = (): void => {
    if (budget.spentUsd > charged) run.spend(budget.spentUsd - charged)
    charged = budget.spentUsd
  }
  const onEvent = (event: RunEvent): void => {
    charge()
    // Saved one by one, so that a kill cannot make a bad room be forgotten.
    if (event.type === 'done' && event.result && rooms.push(event.result)) save().catch(() => {})
  }
  await measure(config, Object.fromEntries(missing), { files, budget, onEvent, signal: run.signal }).finally(charge)
  await save()
  run.signal.throwIfAborted()
  const reason = new OverBudget(budget.limitUsd).message
  if (rooms.slice(earlier.length).some((room) => room.reason?.includes(reason))) throw outOfMoney(run)
  return rooms
}

/** Builds the product in the sandbox, and gives the config that measures it. */
async function buildFor(run: Run, project: Project, commit: string): Promise<ReturnType<typeof aimAt>> {
  const { workshop } = run
  await workshop.install(commit, run.state.setup)
  await workshop.checkOut(commit)
  const aimed = aimAt(project, workshop, join(run.dir, 'rooms'))
  const { build } = aimed.config.product
  const config: Config = { ...aimed.config, product: { ...aimed.config.product, build: undefined } }
  if (build) {
    run.show('building the product')
    const built = await workshop.inCell({ access: 'write' }, (cell) => cell.run(quote(build)))
    if (built.code !== 0) throw new Unfit(`The product's build ${built.how}.\n${clip(built.output.trim(), 4000)}`)
    const [link] = await workshop.tree.strayLinks(workshop.linked)
    if (link) throw new Unfit(`The product's build made ${link}, a link that leaves the project.`)
  }
  // A committed file reaches users whatever the builder wrote in .gitignore, so rooms must get it too.
  config.untracked = (await workshop.tree.untracked()).map((path) => join(workshop.tree.dir, path))
  const [pasted] = build ? await pastedCriteria(project, config) : []
  if (pasted) throw new Unfit(pasted)
  // The operator is told the ids that it used before.
  const history = join(project.config.output, HISTORY_FILE)
  if (existsSync(history)) await cp(history, join(config.output, HISTORY_FILE))
  return { ...aimed, config }
}
