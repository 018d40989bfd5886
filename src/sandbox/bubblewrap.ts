import { existsSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import which from 'which'
import { QualityLoopError } from '../base/error.ts'
import { type Command, runCommand } from '../base/process.ts'
import { PERL, copyAsset } from './door.ts'
import { MB, enforceable, limiter, pinner } from './linux-limits.ts'
import { type Layout, type RealMount, isShown, layOut, merge, withoutIdle } from './mounts.ts'
import type { Limits, Mount } from './seam.ts'
import type { Site, Walls } from './walls.ts'

const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/opt/google/chrome', '/opt/microsoft/msedge']
/** /etc also holds passwords, private keys and registry tokens, so only what programs need to run is taken. */
const SETTINGS =
  /^(alternatives|ca-certificates|chromium.*|crypto-policies|fonts|ImageMagick.*|java.*|ld\.so\.cache|libreoffice|localtime|magic|mime\.types|os-release|perl|php|protocols|python3.*|R|services|terminfo|texmf)$/
const SHARED = [
  ...['certs', 'cert.pem', 'openssl.cnf'].flatMap((name) => [`/etc/ssl/${name}`, `/etc/pki/tls/${name}`]),
  '/etc/pki/ca-trust',
  '/var/cache/fontconfig',
]
const MOST_ARGUMENTS = 9000
const SETUID = 0o4000

export async function bubblewrapWalls(wanted: Limits): Promise<Walls> {
  const bwrap = await which('bwrap', { nothrow: true })
  if (!bwrap) {
    throw new QualityLoopError('no-sandbox', 'bubblewrap is not installed. Run: sudo apt-get install bubblewrap')
  }
  const limits = enforceable(wanted)
  // Ubuntu 22.04's bubblewrap cannot limit the size of a folder in memory, and one that is setuid refuses to.
  const { stdout: help } = await runCommand([bwrap, '--help'], { cwd: '/', env: {} })
  const isSetuid = (statSync(bwrap).mode & SETUID) !== 0
  const canSize = help.includes('--size') && !isSetuid
  // Root needs no capability to change the kernel's settings, and bubblewrap takes their folder for read-only already.
  const kernel = process.getuid?.() === 0 ? ['--ro-bind', '/proc/sys', '/proc/sys'] : []
  const inMemory = [...(canSize ? ['--size', `${wanted.memoryMb * MB}`] : []), '--tmpfs']
  const system = layOut(systemMounts())
  return {
    backend: 'bubblewrap',
    limits,
    network: 'own',
    // A setuid bubblewrap makes a network that only root can enter. Wire.pm knows the system calls of two processors.
    joins: !isSetuid && ['x64', 'arm64'].includes(process.arch),
    streams: 'hand',
    confine: async (server, site) => ({
      command: commandOf([
        site.neighbour ? besideNeighbour(bwrap, site.neighbour, site.scratch) : [bwrap, '--unshare-all'],
        ['--die-with-parent', '--as-pid-1', '--cap-drop', 'ALL', '--hostname', 'sandbox'],
        ['--proc', '/proc', ...kernel, '--dev', '/dev'],
        site.tmp ? ['--bind', site.tmp.folder, '/tmp'] : [...inMemory, '/tmp'],
        ['/var/tmp', '/dev/shm', ...(site.tmp?.pins ?? [])].flatMap((path) => [...inMemory, path]),
        fileArguments(system, site),
        ['--remount-ro', '/dev', '--remount-ro', '/', '--'],
        limiter(limits),
        pinner(wanted.cpus),
        server,
      ]),
    }),
  }
}

function besideNeighbour(bwrap: string, neighbour: string, scratch: string): Command {
  const [uid, gid] = [process.getuid?.(), process.getgid?.()]
  // In the namespace that owns the network, an ordinary user goes by the id 0.
  const asUser = uid === 0 ? [] : ['--unshare-user', '--uid', `${uid}`, '--gid', `${gid}`]
  return [PERL, copyAsset('join.pl', scratch), neighbour, bwrap, '--unshare-all', '--share-net', ...asUser]
}

function commandOf(parts: Command[]): Command {
  const words = parts.flat()
  if (words.length <= MOST_ARGUMENTS) return words
  throw new Error(
    'there are more paths to show or hide than bubblewrap takes. Keep fixtures in one folder, named fixtures.',
  )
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
  const empty = join(scratch, 'empty')
  writeFileSync(empty, '')
  const shut = join(scratch, 'shut')
  writeFileSync(shut, '', { mode: 0 })
  const { mounts, links } = withoutIdle(merge(system, layout))
  const listed = new Set(mounts.flatMap(({ path, access }) => (access === 'list' ? path : [])))
  // In a listed folder, a plain folder is cover enough.
  const isBlank = ({ path, access, isFolder }: RealMount): boolean =>
    isFolder && !isShown(access) && !listed.has(dirname(path))
  const mount = (each: RealMount): string[] => {
    const { path, access, isFolder, loud } = each
    // What is only read may go at any moment, as an editor's temporary file does.
    if (isShown(access)) return [access === 'write' ? '--bind' : '--ro-bind-try', path, path]
    return isFolder ? [isBlank(each) ? '--tmpfs' : '--dir', path] : ['--ro-bind', loud ? shut : empty, path]
  }
  return [
    ...identityArguments(scratch),
    ...mounts.flatMap(mount),
    ...links.flatMap(({ path, target }) => ['--symlink', target, path]),
    // Last, because deeper mounts need their folders made first.
    ...mounts.filter(isBlank).flatMap(({ path }) => ['--remount-ro', path]),
  ]
}

/** A machine with one user and one host. */
function identityArguments(scratch: string): string[] {
  const [uid, gid] = [process.getuid?.(), process.getgid?.()]
  const files = {
    passwd: `user:x:${uid}:${gid}::/tmp:/bin/bash\n`,
    group: `user:x:${gid}:\n`,
    hosts: '127.0.0.1 localhost sandbox\n::1 localhost\n',
    // Both addresses are `localhost`, and a program that takes only one takes the first.
    'host.conf': 'multi on\n',
    'gai.conf': 'precedence ::ffff:0:0/96 100\n',
  }
  return Object.entries(files).flatMap(([name, text]) => {
    writeFileSync(join(scratch, name), text)
    return ['--ro-bind', join(scratch, name), `/etc/${name}`]
  })
}
