import { mkdtemp } from 'node:fs/promises'
import { dirname, isAbsolute, join } from 'node:path'
import type { Cleanup } from '../base/cleanup.ts'
import { QualityLoopError } from '../base/error.ts'
import { packageRoot } from '../base/paths.ts'
import type { Enclosure, Mount } from '../sandbox/seam.ts'
import type { Setting } from './screen.ts'

/** A sealed place for a terminal's program, which may run what the room wrote. */
export function encloseTerminal(setting: Setting, command: string[], cleanup: Cleanup): Promise<Enclosure> {
  const readable = [packageRoot, join(packageRoot, 'node_modules'), ...command.filter(isAbsolute)]
  return enclose(setting, setting.folders, readable, cleanup)
}

/** A sealed place that holds `folders`, and no network. */
export async function enclose(
  { config, sandbox, folders: { scratch } }: Setting,
  { work, home }: { work: string; home: string },
  readable: string[],
  cleanup: Cleanup,
): Promise<Enclosure> {
  if (sandbox.backend === 'none' && config.sandbox.backend !== 'none') {
    throw new QualityLoopError('no-sandbox', 'it could run what the room wrote, and there is no sandbox here.')
  }
  const mounts: Mount[] = [
    ...[dirname(process.execPath), ...config.room.paths, ...readable].map((path) => ({
      path,
      access: 'read' as const,
    })),
    ...[work, home].map((path) => ({ path, access: 'write' as const })),
  ]
  const env = { HOME: home, PATH: dirname(process.execPath), LANG: 'C.UTF-8' }
  const enclosure = await sandbox.enclose({ scratch: await mkdtemp(join(scratch, 'e')), mounts, env, hosts: [] })
  cleanup.add('close the sandbox', () => enclosure.close())
  return enclosure
}
