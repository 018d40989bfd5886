import { Cleanup } from '../base/cleanup.ts'
import { runCommand, type Ran } from '../base/process.ts'
import { whereabouts } from '../room/furnish.ts'
import { throughCli } from '../room/product-side.ts'
import { inCopyOfRoom } from './confine.ts'
import type { EvidenceSettings } from './declared.ts'
import type { Setting } from './screen.ts'

const MOST_OUTPUT = 200_000

/** Runs an evidence command, with no shell and within its limits of time and output. */
export async function runEvidence(evidence: EvidenceSettings, args: string[], setting: Setting): Promise<Ran> {
  const { config, folders, recordDir, fill, signal } = setting
  const limits = { timeoutMs: evidence.timeout, mostOutput: MOST_OUTPUT, signal }
  if (!evidence.inRoom) {
    const env = { ...process.env, ...whereabouts(folders), QUALITY_LOOP_RECORD: recordDir }
    const command = [...throughCli(evidence.command, config).map(fill), ...args]
    // Not in the room's folder: many programs obey the files that they find where they start.
    return runCommand(command, { cwd: config.root, env, ...limits })
  }
  // A copy for each call: the room never sees the withheld files, and no call sees what an earlier one did.
  const cleanup = new Cleanup()
  try {
    const { launcher, cwd } = await inCopyOfRoom({ ...setting, cleanup }, evidence.files)
    return await runCommand([launcher, ...evidence.command.map(fill), ...args], { cwd, env: {}, ...limits })
  } finally {
    await cleanup.run()
  }
}
