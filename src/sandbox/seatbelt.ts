import { mkdir, readFile, writeFile } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { QualityLoopError } from '../base/error.ts'
import { isInside, packageFile } from '../base/paths.ts'
import { Sweep } from '../base/sweep.ts'
import { listeningPorts } from './listening.ts'
import { type Layout, type RealMount, isShown, layOut, merge } from './mounts.ts'
import type { Limits, Mount } from './seam.ts'
import type { Walls } from './walls.ts'

const under = (folder: string, names: string): string[] => names.split(' ').map((name) => join(folder, name))
const SYSTEM: Mount[] = [
  ...[
    ...under('/', 'usr bin sbin opt/homebrew Applications/Xcode.app'),
    ...under('/System', 'Library Cryptexes Volumes/Preboot/Cryptexes'),
    ...under('/Library', 'Apple Developer/CommandLineTools Fonts Frameworks Java Perl'),
    // Without it, the git and python3 of /usr/bin say that Xcode's licence was never accepted.
    '/Library/Preferences/com.apple.dt.Xcode.plist',
    ...under('/etc', 'group hosts localtime passwd protocols services ssl'),
    ...under('/var', 'select db/dyld db/timezone db/xcode_select_link'),
  ].map((path): Mount => ({ path, access: 'read' })),
  // Homebrew keeps its databases there.
  ...['/opt/homebrew/var', '/usr/local/var'].map((path): Mount => ({ path, access: 'hide' })),
]

export function seatbeltWalls({ fileMb }: Limits): Walls {
  if (process.platform !== 'darwin') {
    throw new QualityLoopError(
      'no-sandbox',
      "Seatbelt needs macOS. Leave out the sandbox setting to use this system's own.",
    )
  }
  return {
    backend: 'seatbelt',
    limits: { fileMb },
    network: 'filtered',
    streams: 'copy',
    async confine(server, { layout, scratch, ports }) {
      const [profile, tmp] = [join(scratch, 'profile.sb'), join(scratch, 'tmp')]
      await mkdir(tmp)
      const whole = merge(layOut([...SYSTEM, { path: tmp, access: 'write' }]), layout)
      const closed = listeningPorts().filter((port) => !ports.includes(port))
      const fixed = await readFile(packageFile('assets/sandbox/seatbelt.sb'), 'utf8')
      await writeFile(profile, [fixed, ...seatbeltRules(whole, closed)].join('\n'))
      const sweep = new Sweep()
      const limiter = ['/bin/bash', '--norc', '-c', `ulimit -f ${fileMb * 1024} && exec "$@"`, 'bash']
      return {
        command: [...limiter, '/usr/bin/sandbox-exec', '-f', profile, ...server],
        // The git and python3 of /usr/bin keep a cache, and complain on every run if they cannot write it.
        variables: { ...sweep.variables, TMPDIR: tmp, xcrun_db: join(tmp, 'xcrun_db') },
        sweep: () => sweep.end(),
      }
    },
  }
}

/** Each rule for files names its own exceptions, so that none depends on which of two rules Seatbelt lets win. */
export function seatbeltRules({ mounts, links }: Layout, closedPorts: number[]): string[] {
  const rulesOf = (mount: RealMount): string[] => {
    if (mount.access === 'list') return [`(allow file-read* ${literal(mount.path)})`]
    const nested = mounts.filter((other) => other !== mount && isInside(other.path, mount.path))
    const hidden = nested.filter(({ access }) => !isShown(access))
    const fixed = nested.filter(({ access }) => access !== 'write')
    // Rules go by path, so renaming a folder would free what lies in it.
    const holders = new Set(fixed.flatMap(({ path }) => foldersBetween(mount.path, path)))
    const unwritable = [...fixed.map(subpath), ...[...holders].map(literal)]
    return [
      `(allow file-read* file-map-executable ${except(subpath(mount), hidden.map(subpath))})`,
      `(allow network-outbound ${except(socketsIn(mount), hidden.map(socketsIn))})`,
      ...(mount.access === 'write'
        ? [
            `(allow file-write* ${except(subpath(mount), unwritable)})`,
            `(allow network-bind network-inbound (local unix-socket ${subpath(mount)}))`,
          ]
        : []),
    ]
  }
  return [
    ...mounts.filter(({ access }) => access !== 'hide').flatMap(rulesOf),
    ...links.map(({ path }) => `(allow file-read* ${literal(path)})`),
    // The loopback is the machine's own. Servers started inside must answer, and those already there must not.
    '(allow network-outbound (remote ip "localhost:*"))',
    ...closedPorts.map((port) => `(deny network-outbound (remote ip "localhost:${port}"))`),
  ]
}

function foldersBetween(outer: string, path: string): string[] {
  return path === outer ? [] : [dirname(path), ...foldersBetween(outer, dirname(path))]
}

const text = (value: string): string => `"${value.replace(/["\\]/g, '\\$&')}"`
const literal = (path: string): string => `(literal ${text(path)})`
const subpath = ({ path }: RealMount): string => `(subpath ${text(path)})`
const socketsIn = (mount: RealMount): string => `(remote unix-socket ${subpath(mount)})`
const except = (filter: string, exceptions: string[]): string =>
  exceptions.length > 0
    ? `(require-all ${filter} ${exceptions.map((one) => `(require-not ${one})`).join(' ')})`
    : filter
