import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { expect, test } from 'vitest'
import which from 'which'
import { parseAllDocuments } from 'yaml'
import { turns } from '../../src/scripted/index.ts'
import { folder } from '../support/folder.ts'
import { checkout, project, scenario } from '../support/project.ts'

const example = (name: string) => join(checkout, 'examples/ci', name)
const jobIn = (name: string) =>
  parseAllDocuments(readFileSync(example(name), 'utf8'))
    .map((document) => document.toJS())
    .find(({ kind }) => kind === 'Job').spec

test.skipIf(!which.sync('actionlint', { nothrow: true }))('the GitHub workflow passes actionlint', async () => {
  expect(await execa('actionlint', [example('github-actions.yml')], { reject: false })).toMatchObject({
    exitCode: 0,
    stdout: '',
  })
})

test("the Kubernetes Jobs' scripts measure a shard, merge it, and own up to the shards that never ran", async () => {
  const made = project(Object.fromEntries(['a', 'b', 'c'].map((name) => [`scenarios/${name}.md`, scenario('Go.')])), {
    operator: false,
  })
  made.write({ 'bin/npx': `#!/bin/sh\nshift\nexec ${made.vitestCommand.join(' ')} "$@"\n` })
  await made.serve(turns())
  const RESULTS = folder()
  const runJob = ({ template }: any, more = {}) => {
    const [{ command, args, env }] = template.spec.containers
    const given = Object.fromEntries(env.flatMap(({ name, value }: any) => (value ? [[name, value]] : [])))
    return made.spawn([...command, ...args], { ...given, RESULTS, PATH: `${made.dir}/bin:${made.env.PATH}`, ...more })
  }
  const shards = jobIn('kubernetes-shards.yml')
  const shard = await runJob(shards, { JOB_COMPLETION_INDEX: String(shards.completions - 1) })
  expect(shard.exitCode, shard.all).toBe(0)
  expect((await runJob(jobIn('kubernetes-merge.yml'))).exitCode).toBe(1)
  const { rooms } = JSON.parse(readFileSync(join(RESULTS, 'findings.json'), 'utf8'))
  expect(rooms.map(({ status }: any) => status).toSorted()).toEqual(['measured', 'not-measured', 'not-measured'])
  expect(existsSync(join(RESULTS, 'blobs'))).toBe(false)
})
