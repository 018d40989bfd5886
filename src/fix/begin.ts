import { existsSync } from 'node:fs'
import { mkdir, realpath, rm, stat } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import type { Cleanup } from '../base/cleanup.ts'
import { QualityLoopError, ifMissing } from '../base/error.ts'
import { runId } from '../base/run-id.ts'
import { refuseUnmeasurable } from './findings/daemon.ts'
import { Clone } from './git/clone.ts'
import { findOrigin, leftOut, refuseUncommitted, tipOf, type Origin } from './git/origin.ts'
import { requireGit, userGit } from './git/run.ts'
import type { Range } from './granularity.ts'
import { openRun, workingFolder } from './open.ts'
import { findProject, measuringSide, type Project } from './project.ts'
import type { Console, Run } from './run.ts'
import { mergeFlags, resolveSettings, type Flags } from './settings.ts'
import { stateSchema, type Target } from './state.ts'
import { loadState, lockRun } from './store.ts'

interface Session {
  flags: Flags
  console: Console
  signal: AbortSignal
  project?: Project
}

export interface Request extends Session {
  cwd: string
  task: string
  /** The file that the task came from. */
  taskFile?: string
  targets: Target[]
  range?: Range
  name?: string
  seed?: string
  /** Work in a temporary folder, and leave nothing behind. */
  preview?: boolean
}

const BRANCHES = 'quality-loop'
const NAME = /^[a-z\d]+(?:[._-][a-z\d]+)*$/i

/** Checks the request, and makes the run's folder, clone and state. No agent is called. */
export async function beginRun(request: Request, cleanup: Cleanup): Promise<Run> {
  const { task, targets, range, flags, project, preview, name = `fix-${runId(new Date())}` } = request
  const root = project?.config.root ?? (await realpath(request.cwd))
  const settings = resolveSettings(flags, root, project?.config)
  if (!NAME.test(name) || name.endsWith('.lock') || name.length > 80) {
    throw new QualityLoopError(
      'bad-option',
      `--name: "${name}" cannot name a branch. Use letters, digits, "-", "_" and ".".`,
    )
  }
  const seed = request.seed && resolve(request.cwd, request.seed)
  const origin = await originFor(root, { ...request, seed })
  const dir = origin && !preview ? join(origin.runs, name) : await workingFolder(cleanup)
  const branch = `${BRANCHES}/${name}`
  cleanup.add('release the run', await lockRun(dir))
  if (!preview && (existsSync(dir) || (await origin?.git(['for-each-ref', `refs/heads/${branch}`])))) {
    throw new QualityLoopError(
      'name-taken',
      `A run or a branch is already named "${name}". Resume it, or choose another --name.`,
    )
  }
  if (origin && (await tipOf(origin, BRANCHES))) {
    const next = `Rename it: git branch -m ${BRANCHES} NAME`
    throw new QualityLoopError('name-taken', `Git cannot make ${branch} beside the branch "${BRANCHES}". ${next}`)
  }
  await mkdir(dir, { recursive: true })
  let isBegun = false
  cleanup.add('remove the run that never began', () => isBegun || rm(dir, { recursive: true, force: true }))

  const clone = await Clone.create(join(dir, 'repo.git'), origin)
  const prefix = origin?.prefix ?? ''
  const base = origin?.head ?? (await clone.seed(seed, prefix))
  const { hidden, frozen } = await measuringSide(project, origin?.top ?? root)
  const state = stateSchema.parse({
    version: 1,
    name,
    branch,
    startedAt: new Date().toISOString(),
    root,
    prefix,
    configFile: project?.file,
    flags,
    task,
    targets,
    range,
    base,
    head: base,
    trees: [await clone.treeOf(base)],
    hidden: [...new Set([...hidden, ...(origin ? await leftOut(origin) : [])])],
    frozen,
    fromNothing: !origin?.head,
  })
  await refuseUnmeasurable({ clone, state, project })
  const run = await openRun({ ...request, dir, state, settings, origin, clone }, cleanup)
  await run.write('task.md', task)
  await run.save()
  isBegun = true
  return run
}

/** Takes up a saved run. New flags go over those that it was started with. */
export async function reopenRun(dir: string, session: Session, cleanup: Cleanup): Promise<Run> {
  cleanup.add('release the run', await lockRun(dir))
  const state = await loadState(dir)
  const project = session.project ?? (state.configFile ? await findProject(state.root, state.configFile) : undefined)
  const flags = mergeFlags(state.flags, session.flags)
  const settings = resolveSettings(flags, state.root, project?.config)
  const origin = await findOrigin(state.root)
  const run = await openRun(
    { ...session, dir, state, settings, project, origin, clone: new Clone(join(dir, 'repo.git')) },
    cleanup,
  )
  // What a person has newly allowed or installed may change a verdict.
  const rejected = session.flags.allow?.length || session.flags.setup ? {} : state.rejected
  const idle = state.ending?.outcome === 'stalled' ? 0 : state.idle
  await run.save({ flags, rejected, idle, setup: session.flags.setup ?? state.setup, ending: undefined })
  return run
}

async function originFor(root: string, { cwd, seed, taskFile, preview }: Request): Promise<Origin | undefined> {
  await requireGit()
  const origin = await findOrigin(root)
  if (seed && origin?.head)
    throw new QualityLoopError('bad-option', `--seed fills an empty folder, and ${origin.top} has commits.`)
  if (seed && !(await stat(seed).catch(ifMissing))?.isDirectory())
    throw new QualityLoopError('bad-option', `--seed: ${seed} is not a folder.`)
  await refuseUncommitted(origin, resolve(cwd), [seed ?? [], taskFile ?? []].flat())
  if (origin || preview) return origin
  await userGit(root)(['init', '--quiet'])
  return findOrigin(root)
}
