import { existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from 'node:fs'
import { availableParallelism, release } from 'node:os'
import { join } from 'node:path'
import which from 'which'
import { QualityLoopError } from '../base/error.ts'
import { type Command, runCommand } from '../base/process.ts'
import { type Layout, type RealMount, layOut, withoutIdle } from './mounts.ts'
import type { Limits, Mount } from './seam.ts'
import type { Site, Walls } from './walls.ts'

const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/opt/google/chrome', '/opt/microsoft/msedge']
/** /etc also holds passwords, private keys and registry tokens, so only what programs need to run is taken. */
const SETTINGS =
  /^(alternatives|ca-certificates|chromium.*|crypto-policies|fonts|ImageMagick.*|java.*|ld\.so\.cache|localtime|magic|mime\.types|os-release|perl|php|protocols|python3.*|R|services|terminfo|texmf)$/
const SHARED = [
  ...['certs', 'cert.pem', 'openssl.cnf'].flatMap((name) => [`/etc/ssl/${name}`, `/etc/pki/tls/${name}`]),
  '/etc/pki/ca-trust',
  '/var/cache/fontconfig',
]
const MB = 2 ** 20

export async function bubblewrapWalls(wanted: Limits): Promise<Walls> {
  const bwrap = await which('bwrap', { nothrow: true })
  if (!bwrap) {
    throw new QualityLoopError('no-sandbox', 'bubblewrap is not installed. Run: sudo apt-get install bubblewrap')
  }
  const limits = enforceable(wanted)
  // Ubuntu 22.04's bubblewrap cannot limit the size of a folder in memory.
  const { stdout: help } = await runCommand([bwrap, '--help'], { cwd: '/', env: {} })
  const inMemory = [...(help.includes('--size') ? ['--size', `${wanted.memoryMb * MB}`] : []), '--tmpfs']
  const system = layOut(systemMounts())
  return {
    backend: 'bubblewrap',
    limits,
    network: 'own',
    streams: 'hand',
    confine: async (server, site) => ({
      command: [
        [bwrap, '--unshare-all', '--die-with-parent', '--as-pid-1', '--cap-drop', 'ALL', '--hostname', 'sandbox'],
        ['--proc', '/proc', '--dev', '/dev'],
        ['/tmp', '/var/tmp', '/dev/shm'].flatMap((path) => [...inMemory, path]),
        fileArguments(system, site),
        ['--remount-ro', '/dev', '--remount-ro', '/', '--'],
        limiter(limits),
        pinner(wanted.cpus),
        server,
      ].flat(),
    }),
  }
}

/** What to do about a complaint of bubblewrap's, where it is a known one. */
export function bubblewrapRemedy(complaint: string, setting = kernelSetting): string | undefined {
  if (!/namespace|uid map|RTM_NEWADDR|not permitted|permission denied/i.test(complaint)) return undefined
  const switches = [
    ['kernel.apparmor_restrict_unprivileged_userns', '1', '0'],
    ['kernel.unprivileged_userns_clone', '0', '1'],
    ['user.max_user_namespaces', '0', '15000'],
  ] as const
  const [name, , on] = switches.find(([name, off]) => setting(name) === off) ?? []
  return name
    ? `User namespaces are switched off. Run: sudo sysctl -w ${name}=${on}`
    : 'It needs user namespaces. If this is a container, start it with --privileged.'
}

function kernelSetting(name: string): string | undefined {
  const path = join('/proc/sys', ...name.split('.'))
  return existsSync(path) ? readFileSync(path, 'utf8').trim() : undefined
}

function systemMounts(): Mount[] {
  const settings = readdirSync('/etc').filter((name) => SETTINGS.test(name))
  return [...SYSTEM, ...SHARED, ...settings.map((name) => `/etc/${name}`)].map((path) => ({ path, access: 'read' }))
}

function fileArguments(system: Layout, { layout, scratch }: Site): string[] {
  const etc = writeEtc(join(scratch, 'etc'))
  const { mounts, links } = withoutIdle(system, layout)
  const mount = ({ path, access, isFolder }: RealMount): string[] => {
    if (access !== 'hide') return [access === 'write' ? '--bind' : '--ro-bind', path, path]
    return isFolder ? ['--tmpfs', path] : ['--ro-bind', join(etc, 'empty'), path]
  }
  return [
    ...Object.keys(ETC).flatMap((name) => (name === 'empty' ? [] : ['--ro-bind', join(etc, name), `/etc/${name}`])),
    ...mounts.flatMap(mount),
    ...links.flatMap(({ path, target }) => ['--symlink', target, path]),
    // Last, because deeper mounts need their folders made first.
    ...mounts.flatMap(({ path, access, isFolder }) => (access === 'hide' && isFolder ? ['--remount-ro', path] : [])),
  ]
}

const [uid, gid] = [process.getuid?.(), process.getgid?.()]
const user = uid === 0 ? 'root' : 'user'
const ETC = {
  passwd: `${user}:x:${uid}:${gid}::/tmp:/bin/bash\n`,
  group: `${user}:x:${gid}:\n`,
  hosts: '127.0.0.1 localhost sandbox\n',
  empty: '',
}

function writeEtc(folder: string): string {
  mkdirSync(folder)
  for (const [name, text] of Object.entries(ETC)) writeFileSync(join(folder, name), text)
  return folder
}

function enforceable({ memoryMb, processes, fileMb }: Limits): Partial<Limits> {
  if (!existsSync('/usr/bin/prlimit')) return {}
  // Linux exempts root, and before 5.14 counts the user's processes outside the enclosure too.
  const countsProcesses = uid !== 0 && release().localeCompare('5.14', 'en', { numeric: true }) >= 0
  return { memoryMb, fileMb, ...(countsProcesses && { processes }) }
}

// The limit is on data, since Node, Go, Java and Chromium reserve far more address space than they use.
function limiter({ memoryMb, fileMb, processes }: Partial<Limits>): Command {
  if (!memoryMb || !fileMb) return []
  const counted = processes ? [`--nproc=${processes}`] : []
  return ['/usr/bin/prlimit', `--data=${memoryMb * MB}`, `--fsize=${fileMb * MB}`, '--core=0', ...counted]
}

let nextCpu = 0

// Enclosures take the CPUs in turn. A program can undo this, so it is not reported as a limit.
function pinner(cpus: number): Command {
  if (cpus >= availableParallelism() || !existsSync('/usr/bin/taskset')) return []
  const ranges = /^Cpus_allowed_list:\s*(.*)/m.exec(readFileSync('/proc/self/status', 'utf8'))?.[1] ?? '0'
  const allowed = ranges.split(',').flatMap((range) => {
    const [first = 0, last = first] = range.split('-').map(Number)
    return Array.from({ length: last - first + 1 }, (_, index) => first + index)
  })
  return ['/usr/bin/taskset', '-c', Array.from({ length: cpus }, () => allowed[nextCpu++ % allowed.length]).join(',')]
}
