// Records the cases in accuracy/cases again, as real rooms on the scripted model, and scores code alone on them.
import { cpSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join, relative } from 'node:path'
import { saveText } from '../src/base/disk.ts'
import { packageFile } from '../src/base/paths.ts'
import { filesAt } from '../src/base/walk.ts'
import { calibrate } from '../src/calibrate/calibrate.ts'
import { loadLabelled, RECORDS, type Cause, type Labelled } from '../src/calibrate/labels.ts'
import { describeCalibration, describeTrial } from '../src/calibrate/table.ts'
import { resolveConfig } from '../src/config/resolve.ts'
import { loadRecord, surfaceDir } from '../src/record/store.ts'
import { measure } from '../src/run/measure.ts'
import { turns } from '../src/scripted/compose.ts'
import { PRODUCTS, type Case } from './accuracy/case.ts'
import { commandCases } from './accuracy/cases/commands.ts'
import { heldOutCases } from './accuracy/cases/held-out.ts'
import { toolCases } from './accuracy/cases/tools.ts'

const PARTS: [Labelled['part'], Case[]][] = [
  ['development', [...commandCases, ...toolCases]],
  ['held-out', heldOutCases],
]

const all = PARTS.flatMap(([part, cases]) => cases.map((each) => ({ part, each })))
const [mode, ...only] = process.argv.slice(2)
for (const [index, { part, each }] of mode === 'record' ? all.entries() : []) {
  const name = `${String(index + 1).padStart(2, '0')}-${each.product}`
  if (only.length > 0 && !only.some((start) => name.startsWith(start))) continue
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'project-')))
  try {
    await saveText(join(RECORDS, `${name}.json`), `${await record(each, root, { name, part })}\n`)
  } finally {
    rmSync(root, { recursive: true })
  }
}
const trials = await calibrate(await loadLabelled(), {
  root: process.cwd(),
  operator: false,
  budget: 1,
  concurrency: 1,
})
console.log(`${trials.map(describeTrial).join('\n')}\n\n${describeCalibration('Code alone', trials)}`)

async function record(each: Case, root: string, labels: Pick<Labelled, 'name' | 'part'>): Promise<string> {
  const { product, plant = [], prompt, must, frontMatter = '' } = each
  cpSync(packageFile(`bench/accuracy/products/${product}`), root, { recursive: true })
  cpSync(packageFile('bench/accuracy/products/serve.mjs'), join(root, 'serve.mjs'))
  for (const [file, from, to] of plant) {
    const text = readFileSync(join(root, file), 'utf8')
    if (!text.includes(from)) throw new Error(`${labels.name}: ${file} does not hold ${JSON.stringify(from)}`)
    writeFileSync(
      join(root, file),
      text.replace(from, () => to),
    )
  }
  const criteria = must.map((line) => `- ${line}\n`).join('')
  await saveText(
    join(root, 'scenarios/task.md'),
    `+++\n${frontMatter}\n+++\n## Prompt\n\n${prompt}\n\n## Must\n\n${criteria}`,
  )
  const config = resolveConfig(
    { ...PRODUCTS[product], ...each.options, operator: false, scripted: turns(...each.agent) },
    root,
  )
  const [result] = await measure(config, { task: 1 })
  if (result?.status !== 'measured') throw new Error(`${labels.name}: ${result?.reason}`)

  const room = await loadRecord(join(config.output, result.dir))
  const left = room.record.changes.flatMap(({ saved }) => (saved ? [[saved, join(room.dir, saved)]] : []))
  const surface = [...filesAt(surfaceDir(room))].map((file) => [
    join('surface', relative(surfaceDir(room), file)),
    file,
  ])
  const labelled: Labelled = {
    version: 1,
    ...labels,
    product,
    labels: 'model-labelled',
    causes: each.causes.map((cause): Cause => ({ ...cause, where: place(cause.where, root) })),
    record: { ...room.record, surface: 'surface' },
    files: Object.fromEntries([...left, ...surface].map(([path, file = '']) => [path, readFileSync(file, 'utf8')])),
  }
  // The paths of this machine give way to neutral ones.
  const own = dirname(room.record.given.work)
  return JSON.stringify(labelled)
    .replaceAll(root, '/project')
    .replaceAll(own, '/rooms/room')
    .replaceAll(dirname(own), '/rooms')
}

function place(where: Case['causes'][number]['where'], root: string): string | undefined {
  if (!Array.isArray(where)) return where
  const [file, words] = where
  const line = readFileSync(join(root, file), 'utf8')
    .split('\n')
    .findIndex((text) => text.includes(words))
  if (line < 0) throw new Error(`${file} does not hold ${JSON.stringify(words)}`)
  return `${file}:${line + 1}`
}
