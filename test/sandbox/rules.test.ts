// What backends are told, for those that cannot run everywhere.
import { readdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { engineSettings, mountArguments } from '../../src/sandbox/container.ts'
import { withListings } from '../../src/sandbox/listing.ts'
import { layOut } from '../../src/sandbox/mounts.ts'
import { isListed } from '../../src/sandbox/network.ts'
import { parseListening } from '../../src/sandbox/listening.ts'
import { seatbeltRules } from '../../src/sandbox/seatbelt.ts'
import { folder } from '../support/folder.ts'
import { limits } from './support.ts'

test.for([
  ['api.example.com', 'API.example.com.', 443, true],
  ['api.example.com', 'api.example.com.evil.test', 443, false],
  ['example.com', 'api.example.com', 443, false],
  ['*.example.com', 'a.b.example.com', 80, true],
  ['*.example.com', 'example.com', 80, false],
  ['*.example.com', 'badexample.com', 80, false],
  ['example.com:8080', 'example.com', 8080, true],
  ['example.com:8080', 'example.com', 443, false],
  ['[::1]:8080', '[::1]', 8080, true],
  ['::1', '[::1]', 8080, true],
] as const)('listing %s lets %s:%i through: %s', ([listed, host, port, allowed]) => {
  expect(isListed([listed], host, port)).toBe(allowed)
})

test('Seatbelt rules except what is hidden, hold its folders in place, and quote paths', () => {
  const mounts = [
    { path: '/w', access: 'write', isFolder: true },
    { path: '/w/a/"b', access: 'hide', isFolder: true },
    { path: '/w/a/"b/c', access: 'read', isFolder: false },
  ] as const
  const rules = seatbeltRules({ mounts: [...mounts], links: [{ path: '/link', target: 'w' }] }, [5432])
  const [hidden, shown] = [String.raw`(subpath "/w/a/\"b")`, String.raw`(subpath "/w/a/\"b/c")`]
  expect(rules.filter((rule) => rule.startsWith('(allow file-read*'))).toEqual([
    `(allow file-read* file-map-executable (require-all (subpath "/w") (require-not ${hidden})))`,
    `(allow file-read* file-map-executable ${shown})`,
    '(allow file-read* (literal "/link"))',
  ])
  const writes = rules.filter((rule) => rule.startsWith('(allow file-write*'))
  expect(writes).toHaveLength(1)
  for (const fixed of [hidden, shown, '(literal "/w/a")']) expect(writes[0]).toContain(`(require-not ${fixed})`)
  expect(rules.at(-1)).toBe('(deny network-outbound (remote ip "localhost:5432"))')
})

test("listening ports are read from macOS's netstat", () => {
  const table = `Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  ::1.5432               *.*                    LISTEN
tcp46      0      0  *.3000                 *.*                    LISTEN
tcp4       0      0  127.0.0.1.50123        127.0.0.1.5432         ESTABLISHED`
  expect(parseListening(table)).toEqual([5432, 3000])
})

test('a container reports only the limits that its engine can enforce', () => {
  const podman = (cgroupVersion: string) =>
    engineSettings('podman', { host: { cgroupVersion, cgroupControllers: ['memory', 'pids'] } }, limits)
  expect(podman('v1').limits).toEqual({ fileMb: 1024 })
  expect(podman('v2').limits).toEqual({ fileMb: 1024, memoryMb: 4096, processes: 1024 })
  const docker = engineSettings(
    'docker',
    { MemoryLimit: true, CpuCfsQuota: true, PidsLimit: false },
    { ...limits, cpus: 1 },
  )
  expect(docker.limits).toEqual({ fileMb: 1024, memoryMb: 4096, cpus: 1 })
  expect(docker.flags).toEqual(expect.arrayContaining(['--memory=4096m', '--memory-swap=4096m', '--cpus=1']))
})

test('a container covers what is hidden, under the name of a link too', () => {
  const [root, covers] = [folder({ 'a,b/keys/key': 'SECRET', 'a,b/keys/note': '' }), folder()]
  symlinkSync('a,b', join(root, 'link'))
  const layout = layOut([
    { path: join(root, 'link'), access: 'write' },
    { path: join(root, 'link/keys'), access: 'hide' },
    { path: join(root, 'link/keys/note'), access: 'read' },
  ])
  expect(mountArguments(layout, covers).filter((word) => word !== '--mount')).toEqual(
    [
      ['a,b', '"'],
      ['link', ''],
    ].flatMap(([name, quote]) => [
      `type=bind,"source=${root}/a,b",${quote}target=${root}/${name}${quote}`,
      `type=bind,source=${covers}/1,${quote}target=${root}/${name}/keys${quote},readonly`,
      `type=bind,"source=${root}/a,b/keys/note",${quote}target=${root}/${name}/keys/note${quote},readonly`,
    ]),
  )
  expect(readdirSync(join(covers, '1'))).toEqual(['note'])
})

test('Seatbelt and a container are given the entries of a listed folder, and not the folder', () => {
  const [root, covers] = [folder({ 'cli.js': '', '.env': 'SECRET' }), folder()]
  symlinkSync('nowhere', join(root, 'link'))
  const isPrivate = (path: string) => path.endsWith('.env')
  const layout = withListings(layOut([{ path: root, access: 'read' }]), { root, isPrivate })
  expect(seatbeltRules(layout, []).filter((rule) => rule.startsWith('(allow file-read*'))).toEqual([
    `(allow file-read* (literal "${root}"))`,
    `(allow file-read* file-map-executable (subpath "${root}/cli.js"))`,
    `(allow file-read* (literal "${root}/link"))`,
  ])
  expect(mountArguments(layout, covers).filter((word) => word !== '--mount')).toEqual([
    `type=bind,source=${covers}/0,target=${root},readonly`,
    `type=bind,source=${root}/cli.js,target=${root}/cli.js,readonly`,
  ])
  expect(readdirSync(join(covers, '0'))).toEqual(['cli.js', 'link'])
})
