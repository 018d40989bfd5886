import { createHash } from 'node:crypto'
import { mkdirSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { basename, dirname, join, relative } from 'node:path'
import { QualityLoopError } from '../base/error.ts'
import { isInside } from '../base/paths.ts'
import { runCommand } from '../base/process.ts'
import { oneLine } from '../base/text.ts'
import { type Layout, type RealMount, isShown, withoutIdle } from './mounts.ts'
import type { Limits, SandboxSettings } from './seam.ts'
import type { Walls } from './walls.ts'

export type Engine = 'docker' | 'podman'

/** The parts of `docker info` and `podman info` that matter here. */
interface EngineInfo {
  MemoryLimit?: boolean
  CpuCfsQuota?: boolean
  PidsLimit?: boolean
  SecurityOptions?: string[]
  host?: { cgroupVersion: string; cgroupControllers: string[] | null }
}

/** Debian 12 with Node 22, git, Python and Perl. */
const DEFAULT_IMAGE =
  'docker.io/library/node:22-bookworm@sha256:8a34c4ab3ea2c5cd194f07e317b2a8f09461d3c8b05c4e34c8ccd56d56024c4d'

export async function containerWalls(engine: Engine, settings: SandboxSettings): Promise<Walls> {
  if (process.platform !== 'linux' || process.getuid?.() === 0) {
    const needs = `The ${engine} sandbox needs Linux and a user other than root.`
    throw new QualityLoopError('no-sandbox', `${needs} Leave out the sandbox setting to use this system's own.`)
  }
  const asUser = { cwd: '/', env: process.env }
  const asked = await runCommand([engine, 'info', '--format', '{{json .}}'], asUser)
  if (asked.code !== 0) {
    const problem = `"${engine} info" ${asked.how}. ${oneLine(asked.output.replace(asked.stdout, ''), 300)}`
    throw new QualityLoopError('no-sandbox', `${problem.trim()} Install or start ${engine}.`)
  }
  const { limits, flags } = engineSettings(engine, JSON.parse(asked.stdout) as EngineInfo, settings.limits)
  return {
    backend: engine,
    limits,
    network: 'own',
    joins: true,
    streams: 'hand',
    async confine(server, { layout, scratch, neighbour }) {
      const name = containerName(scratch)
      const command = [
        [engine, 'run', '--rm', '--interactive', '--name', name, ...networkArguments(neighbour)],
        ['--read-only', '--cap-drop', 'ALL', '--security-opt', 'no-new-privileges', ...flags],
        // SELinux would refuse the mounts, and the other cure relabels the user's files.
        ['--security-opt', 'label=disable', `--shm-size=${settings.limits.memoryMb}m`],
        ['/tmp', '/var/tmp'].flatMap((path) => ['--tmpfs', `${path}:exec,mode=1777,size=${settings.limits.memoryMb}m`]),
        mountArguments(withoutIdle(layout), join(scratch, 'covers')),
        // An engine adds variables of its own, such as the user's proxy and its password.
        ['--entrypoint', '/usr/bin/env', settings.image ?? DEFAULT_IMAGE, '-i', ...server],
      ].flat()
      return { command, env: asUser.env, sweep: () => runCommand([engine, 'rm', '--force', name], asUser) }
    },
  }
}

function containerName(scratch: string): string {
  return `room-${createHash('sha256').update(scratch).digest('hex').slice(0, 32)}`
}

// Docker refuses a host name for a container that joins another's network.
function networkArguments(neighbour: string | undefined): string[] {
  return neighbour
    ? ['--network', `container:${containerName(neighbour)}`]
    : ['--network', 'none', '--hostname', 'sandbox']
}

/** Runs as the owner of the mounted files, under the limits that the engine says it can enforce. */
export function engineSettings(
  engine: Engine,
  info: EngineInfo,
  { memoryMb, cpus, processes, fileMb }: Limits,
): { limits: Partial<Limits>; flags: string[] } {
  const controllers = (info.host?.cgroupVersion === 'v2' && info.host.cgroupControllers) || []
  const limits = {
    fileMb,
    ...((info.MemoryLimit ?? controllers.includes('memory')) && { memoryMb }),
    ...((info.CpuCfsQuota ?? controllers.includes('cpu')) && { cpus }),
    ...((info.PidsLimit ?? controllers.includes('pids')) && { processes }),
  }
  // Under rootless Docker, the id 0 inside is the ordinary user outside.
  const user = info.SecurityOptions?.includes('name=rootless') ? '0:0' : `${process.getuid?.()}:${process.getgid?.()}`
  const flags = [
    engine === 'podman' && '--userns=keep-id',
    `--user=${user}`,
    `--ulimit=fsize=${fileMb * 2 ** 20}`,
    limits.memoryMb && `--memory=${memoryMb}m`,
    // It would otherwise get as much again in swap.
    limits.memoryMb && `--memory-swap=${memoryMb}m`,
    limits.cpus && `--cpus=${Math.min(cpus, availableParallelism())}`,
    limits.processes && `--pids-limit=${processes}`,
  ]
  return { limits, flags: flags.filter((flag) => typeof flag === 'string') }
}

/** What is hidden gets an empty stand-in from `covers`: Podman would fill a tmpfs with copies of what lies beneath. */
export function mountArguments({ mounts, links }: Layout, covers: string): string[] {
  const sources = mounts.map((mount, index) => ({
    ...mount,
    source: isShown(mount.access) ? mount.path : makeCover(join(covers, String(index)), mount, mounts),
  }))
  const listed = new Map(sources.flatMap(({ path, access, source }) => (access === 'list' ? [[path, source]] : [])))
  // An engine cannot make a symlink, so outside a cover what a link leads to is mounted again under the link's name.
  const again = links.flatMap((link) => {
    const cover = listed.get(dirname(link.path))
    if (cover) {
      symlinkSync(link.target, join(cover, basename(link.path)))
      return []
    }
    const real = realpathSync(link.path)
    const holder = sources.findLast(({ path }) => isInside(real, path))
    const part = holder && holder.path !== real && isShown(holder.access)
    const shown = part ? [{ ...holder, path: real, source: real }, ...sources] : sources
    return shown
      .filter(({ path }) => isInside(path, real))
      .map((mount) => ({ ...mount, path: join(link.path, relative(real, mount.path)) }))
  })
  // Two links can lead to one place, and an engine refuses a second mount there.
  const byPath = new Map([...sources, ...again].map((mount) => [mount.path, mount]))
  return [...byPath.values()].flatMap(({ source, path, access }) => {
    const fields = ['type=bind', `source=${source}`, `target=${path}`, ...(access === 'write' ? [] : ['readonly'])]
    return ['--mount', fields.map(csvField).join(',')]
  })
}

// Only where needed, since Podman 3 reads no quotes.
function csvField(field: string): string {
  return /[",\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field
}

function makeCover(cover: string, hidden: RealMount, mounts: RealMount[]): string {
  for (const { path, isFolder, loud } of mounts.filter(({ path }) => isInside(path, hidden.path))) {
    const point = join(cover, relative(hidden.path, path))
    mkdirSync(isFolder ? point : dirname(point), { recursive: true })
    if (!isFolder) writeFileSync(point, '', loud ? { mode: 0 } : {})
  }
  return cover
}
