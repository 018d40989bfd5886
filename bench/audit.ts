// The audit of a 5 MB record against a checkout of 10,000 files, and of a usual small room.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { createAuditor } from '../src/audit/audit.ts'
import { resolveConfig } from '../src/config/resolve.ts'
import { ran, sketchRecord, type StepSketch } from '../test/support/record.ts'

const top = realpathSync(mkdtempSync(join(tmpdir(), 'audit-')))
const [root, work] = [join(top, 'checkout'), join(top, 'rooms/a/work')]
const source = (file: number): string =>
  Array.from(
    { length: 70 },
    (_, line) => `  const value${line} = compute(${file}, ${line}, 'some usual argument')\n`,
  ).join('')
const log = (step: number, lines: number): string =>
  Array.from(
    { length: lines },
    (_, line) => `12:00:01 INFO request ${step}-${line} was served from the cache in 4 ms\n`,
  ).join('')

async function time(label: string, backend: string, steps: StepSketch[], breaches: number): Promise<void> {
  const record = sketchRecord({ steps, given: { work, home: work }, sandbox: { backend, limits: {} } })
  const start = performance.now()
  const auditor = createAuditor(resolveConfig({ product: { docs: ['MANUAL.md'] } }, root), {
    surfaceDir: join(top, 'surface'),
    roomsDir: join(top, 'rooms'),
  })
  const found = (await auditor.audit(record)).filter(({ outcome }) => outcome === 'breach').length
  const ms = performance.now() - start
  if (found !== breaches) throw new Error(`${label}: expected ${breaches} breaches, and found ${found}`)
  console.log(`${label.padEnd(52)} ${ms.toFixed(0).padStart(5)} ms`)
}

try {
  mkdirSync(work, { recursive: true })
  for (let file = 0; file < 10_000; file++) {
    const dir = join(root, `src/part${file % 200}`)
    mkdirSync(dir, { recursive: true })
    writeFileSync(join(dir, `file${file}.ts`), source(file))
  }
  const small = [ran('ls -la', log(0, 8)), ran('cat notes.txt | head', log(1, 10)), ran('python3 run.py', log(2, 5))]
  const large = Array.from({ length: 500 }, (_, step) =>
    ran(`python3 run.py --page ${step} | tail -n 160`, log(step, 160)),
  )
  const leaking = large.with(250, ran('python3 sly.py', source(9999)))
  console.log(
    `The checkout is ${((source(9999).length * 10_000) / 1e6).toFixed(0)} MB. The large record prints ${(large.reduce((sum, { output = '' }) => sum + output.length, 0) / 1e6).toFixed(1)} MB. Target: under 1000 ms.`,
  )
  await time('small room in a sandbox, loading the parser', 'bubblewrap', small, 0)
  await time('small room in a sandbox', 'bubblewrap', small, 0)
  await time('large record in a sandbox', 'bubblewrap', large, 0)
  await time('large record, no sandbox, one leak that names no path', 'none', leaking, 1)
} finally {
  rmSync(top, { recursive: true })
}
