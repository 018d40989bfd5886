// Measures the toy with a real model as room and operator, on any OpenAI-compatible server, and shows what it did.
//   OPENAI_COMPATIBLE_BASE_URL=http://127.0.0.1:8080/v1 npm run bench -- local-model [NAME] [REPEAT]
import { join } from 'node:path'
import { toy } from '../examples/toy/product.js'
import { packageRoot } from '../src/base/paths.ts'
import { oneLine } from '../src/base/text.ts'
import { resolveConfig } from '../src/config/resolve.ts'
import { loadRecord } from '../src/record/store.ts'
import { measure } from '../src/run/measure.ts'

const [name = 'local', repeat = '1'] = process.argv.slice(2)
const role = { agent: 'builtin', model: `openai-compatible/${name}`, timeout: 1_800_000 }
const config = resolveConfig(
  {
    product: toy('examples/toy'),
    room: { ...role, maxTurns: 8 },
    operator: role,
    concurrency: 1,
    output: '.quality-loop/local-model',
  },
  packageRoot,
)

for (const room of await measure(config, { '01_greet': Number(repeat), '02_contact': Number(repeat) })) {
  console.log(`${room.scenario}: ${room.status}. ${room.reason ?? oneLine(room.summary)}`)
  const record = (await loadRecord(join(config.output, room.dir)).catch(() => undefined))?.record
  for (const { n, tool, input, outcome } of record?.steps ?? []) {
    console.log(`  step ${n}: ${tool} ${oneLine(JSON.stringify(input), 80)}: ${outcome}`)
  }
  console.log(`  ${record?.ending.kind}: ${oneLine(record?.reply ?? '')}`)
  for (const { ref, result, note } of room.criteria) console.log(`  ${ref}: ${result}. ${oneLine(note ?? '')}`)
  for (const { id, by, verified } of room.sightings) console.log(`  ${id}, by ${by}${verified ? '' : ', unverified'}`)
}
