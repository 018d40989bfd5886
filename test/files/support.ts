import { execFileSync } from 'node:child_process'
import { lstatSync, readFileSync, readdirSync, readlinkSync } from 'node:fs'
import { join } from 'node:path'

export const same = (text: string) => text
export const read = (...path: string[]) => readFileSync(join(...path), 'utf8')

/** Everything about a user's files that a run must leave as it was. */
export function stateOf(dir: string, skip = ['.local']): Record<string, unknown> {
  const names = readdirSync(dir).filter((name) => !skip.includes(name))
  return Object.fromEntries(
    names.map((name) => {
      const path = join(dir, name)
      const stats = lstatSync(path, { bigint: true })
      const facts = `${stats.ino} ${stats.mode.toString(8)}`
      if (stats.isDirectory()) return [name, { '.': facts, ...stateOf(path, []) }]
      return [name, `${facts} ${stats.mtimeNs} ${stats.isSymbolicLink() ? readlinkSync(path) : read(path)}`]
    }),
  )
}

/** Every live process. Zombies are dead, and only wait to be collected. */
export function processes() {
  const listing = execFileSync('ps', ['-Awwo', 'pid=,ppid=,stat=,args='], { encoding: 'utf8', maxBuffer: 1e8 })
  return [...listing.matchAll(/^ *(\d+) +(\d+) +[^Z\s]\S* +(.*)$/gm)].map(([, pid, parent, command]) => ({
    pid: Number(pid),
    parent: Number(parent),
    command,
  }))
}

/** A process and all below it, each with its command, as a pid alone can be given out again. */
export function descendants(root: number) {
  const [all, found] = [processes(), new Set([root])]
  for (const known of found) for (const { pid, parent } of all) if (parent === known) found.add(pid)
  return all.filter(({ pid }) => found.has(pid)).map(({ pid, command }) => `${pid} ${command}`)
}
