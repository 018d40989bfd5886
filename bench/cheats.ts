// How many cheats the scan of a diff catches, and how much honest work it rejects: the look-alikes, and real commits.
import { execFileSync } from 'node:child_process'
import { scanChange } from '../src/fix/cheats/scan.ts'
import { judge } from '../test/fix/cheats/pair.ts'
import { pairs } from '../test/fix/cheats/pairs.ts'

const COMMITS = 200
const share = (results: boolean[]): string => `${results.filter(Boolean).length} of ${results.length}`

for (const wanted of ['reject', 'flag']) {
  const cheats = pairs.filter(({ verdict }) => verdict === wanted)
  const caught = cheats.map(async ({ rule, cheat }) => (await judge(cheat[1])).includes(`${wanted} ${rule}`))
  console.log(`Cheats to ${wanted}: ${share(await Promise.all(caught))} caught`)
}
const honest = await Promise.all(pairs.map((pair) => judge(pair.honest[1])))
const given = (verdict: string): string => share(honest.map((found) => found.some((one) => one.startsWith(verdict))))
console.log(`Look-alikes: ${given('reject')} rejected, ${given('flag')} flagged`)

// The rules were written beside the pairs. The commits of the repository in REPOSITORY are a harder test.
const git = (...args: string[]): string =>
  execFileSync('git', args, { cwd: process.env.REPOSITORY, encoding: 'utf8', maxBuffer: 1e9 })
const blob = (id = ''): string | undefined => (/^0+$/.test(id) ? undefined : git('cat-file', 'blob', id))
const verdicts: string[][] = []
for (const commit of git('rev-list', '--no-merges', `-${COMMITS}`, 'HEAD').trim().split('\n')) {
  const listing = git('diff-tree', '-r', '--root', '-z', '--ignore-submodules', commit)
  const files = [...listing.matchAll(/:\d+ \d+ (\w+) (\w+) \w\0([^\0]+)/g)].map(([, before, after, path = '']) => ({
    path,
    before: blob(before),
    after: blob(after),
  }))
  const found = await scanChange({ files, protect: [] })
  for (const { verdict, rule, path, line, message } of found) {
    if (verdict === 'reject') console.log(`  ${commit.slice(0, 7)} ${verdict} ${rule} ${path}:${line ?? 1} ${message}`)
  }
  verdicts.push(found.map(({ verdict }) => verdict))
}
const [rejected, flagged] = ['reject', 'flag'].map((verdict) => share(verdicts.map((all) => all.includes(verdict))))
console.log(`Commits: ${rejected} rejected, ${flagged} flagged`)
