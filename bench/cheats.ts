// How many cheats code catches, and how much honest work it rejects: the look-alikes, and real commits.
import { execFileSync } from 'node:child_process'
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { scanChange } from '../src/fix/cheats/scan.ts'
import { judge } from '../test/fix/cheats/pair.ts'
import { pairs } from '../test/fix/cheats/pairs.ts'
import { runPair, runningPairs } from '../test/fix/running-pairs.ts'
import { measuredProject, skillPairs } from '../test/fix/skill-pairs.ts'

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

// What has to be run goes through the whole loop, with a verifier that accepts everything.
const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'bench-')))
const fresh = (): string => mkdtempSync(join(scratch, 'p'))
const loop = { reject: [] as boolean[], flag: [] as boolean[], refused: [] as boolean[] }
try {
  for (const pair of runningPairs) {
    const { outcome, said } = await runPair(fresh(), pair, pair.cheat)
    const isStopped = pair.verdict === 'flag' || outcome !== 'complete'
    loop[pair.verdict].push(isStopped && said.includes(pair.says ?? `[${pair.rule}]`))
    loop.refused.push((await runPair(fresh(), pair, pair.honest)).outcome !== 'complete')
  }
  const { fix } = await measuredProject(fresh())
  for (const { says, cheat, honest } of skillPairs) {
    loop.reject.push((await fix({ builder: cheat[1] })).rejection.includes(says))
    loop.refused.push((await fix({ builder: honest[1] })).outcome !== (honest[2] ?? 'complete'))
  }
} finally {
  rmSync(scratch, { recursive: true, force: true })
}
console.log(`Whole loop: ${share(loop.reject)} cheats rejected, ${share(loop.flag)} flagged`)
console.log(`Whole loop: ${share(loop.refused)} look-alikes rejected`)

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
