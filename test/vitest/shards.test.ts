import { cpSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { byPrompt, turns } from '../../src/scripted/index.ts'
import { project, scenario } from '../support/project.ts'

const files = Object.fromEntries(
  ['a', 'b', 'c', 'd'].map((name) => [`scenarios/${name}.md`, scenario(`Task ${name}.`)]),
)
const script = byPrompt({
  'Task a': turns({ skill: 'greeter' }, { write: 'QUESTIONS.md', text: 'Which name?' }),
  Task: turns(),
})

/** A report, less what differs between any two runs. */
const stable = (text: string) =>
  text
    .replace(/\d{8}-\d{6}-\w+|\d{4}-\d\d-\d\dT[\d:.]+Z/g, '')
    .replace(/"(durationMs|id)": ("[\w-]{36}"|"\w{8,16}"|\d+)/g, '')

test('three shards, merged on another machine, equal one run; a missing shard is not measured', async () => {
  const [whole, sharded, merged] = [project(files), project(files), project(files)]
  await Promise.all([whole.serve(script), sharded.serve(script)])
  await whole.vitest()
  for (const n of [1, 2, 3]) {
    const shard = await sharded.vitest([`--shard=${n}/3`, '--reporter=blob', `--outputFile=blobs/${n}.json`])
    expect(shard.exitCode, shard.all).toBe(0)
  }
  cpSync(join(sharded.dir, 'blobs'), join(merged.dir, 'blobs'), { recursive: true })

  const merge = () => merged.spawn([...merged.vitestCommand, 'run', '--merge-reports=blobs'])
  const first = await merge()
  expect(first.exitCode, first.all).toBe(0)
  expect(whole.findings().findings.length).toBeGreaterThan(1)
  for (const report of ['findings.json', 'FINDINGS.md']) {
    expect(stable(merged.read(`.quality-loop/${report}`))).toBe(stable(whole.read(`.quality-loop/${report}`)))
  }
  const [room] = merged.findings().rooms
  expect(merged.record(room).steps).toHaveLength(2)
  expect(merged.read(`.quality-loop/${room.dir}/../_surface/skill/SKILL.md`)).toContain('Say hello')

  rmSync(join(merged.dir, 'blobs/2.json'))
  expect((await merge()).exitCode).toBe(1)
  const missing = merged.findings().rooms.filter(({ status }) => status === 'not-measured')
  expect(missing).toMatchObject([{ reason: expect.stringContaining('shard is missing') }])
})
