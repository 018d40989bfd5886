// A node:test reporter for gates. It prints nothing, and writes its report only once the run has ended.
import { randomUUID } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join, resolve } from 'node:path'

export default async function* report(events) {
  const tests = []
  const titles = []
  for await (const { type, data } of events) {
    if (type === 'test:start') titles.splice(data.nesting, Infinity, data.name)
    if (type !== 'test:pass' && type !== 'test:fail') continue
    const { file = data.name, name, nesting, details } = data
    const status = data.skip || data.todo ? 'skipped' : type === 'test:pass' ? 'passed' : 'failed'
    if (details.type === 'suite' && (status !== 'failed' || details.error.failureType === 'subtestsFailed')) continue
    const isFile = resolve(name) === file
    // Node counts a file that ran no test as one pass. That is fair only for a plain script of assertions.
    if (isFile && status === 'passed' && /node:test|^\s*$/.test(readFileSync(file, 'utf8'))) continue
    tests.push({ file, name: isFile ? '(whole file)' : [...titles.slice(0, nesting), name].join(' > '), status })
  }
  writeFileSync(join(process.env.QUALITY_LOOP_REPORTS, `${randomUUID()}.node`), JSON.stringify(tests))
  yield ''
}
