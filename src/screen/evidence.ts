import { mkdtemp, rm } from 'node:fs/promises'
import { join } from 'node:path'
import { Cleanup } from '../base/cleanup.ts'
import { runCommand, type Ran, type RunOptions } from '../base/process.ts'
import { copyTree, placeFiles } from '../files/place.ts'
import { enclose } from './confine.ts'
import type { EvidenceSettings } from './declared.ts'
import type { Setting } from './screen.ts'

const MOST_OUTPUT = 200_000

type Fill = (text: string) => string
type Limits = Pick<RunOptions, 'timeoutMs' | 'mostOutput' | 'signal'>

/** Runs an evidence command, with no shell and within its limits of time and output. */
export function runEvidence(evidence: EvidenceSettings, args: string[], setting: Setting, fill: Fill): Promise<Ran> {
  const { config, folders, recordDir, signal } = setting
  const command = [...evidence.command.map(fill), ...args]
  const limits = { timeoutMs: evidence.timeout, mostOutput: MOST_OUTPUT, signal }
  if (evidence.inRoom) return runInCopy(command, evidence.files, setting, { fill, ...limits })
  const where = { QUALITY_LOOP_WORK: folders.work, QUALITY_LOOP_HOME: folders.home, QUALITY_LOOP_RECORD: recordDir }
  // Not in the room's folder: many programs obey the files that they find where they start.
  return runCommand(command, { cwd: config.root, env: { ...process.env, ...where }, ...limits })
}

// A copy for each call: the room never sees the withheld files, and no call sees what an earlier one did.
async function runInCopy(
  command: string[],
  files: Record<string, string>,
  setting: Setting,
  { fill, ...limits }: Limits & { fill: Fill },
): Promise<Ran> {
  const cleanup = new Cleanup()
  const root = await mkdtemp(join(setting.folders.scratch, 'copy-'))
  cleanup.add('remove the copy', () => rm(root, { recursive: true, force: true }))
  try {
    const copy = { work: join(root, 'work'), home: join(root, 'home') }
    await copyTree(setting.folders.work, copy.work)
    await copyTree(setting.folders.home, copy.home)
    await placeFiles(files, copy, fill)
    const { launcher } = await enclose(setting, copy, [], cleanup)
    return await runCommand([launcher, ...command], { cwd: copy.work, env: {}, ...limits })
  } finally {
    await cleanup.run()
  }
}
