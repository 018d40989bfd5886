// How much of three real packages the code map leaves out, in a real tokenizer's tokens, and how long it takes.
import { mkdtemp, rm } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base'
import { glob } from 'tinyglobby'
import { readText } from '../src/base/disk.ts'
import { buildContext } from '../src/fix/map/context.ts'
import { estimateTokens } from '../src/fix/map/policy.ts'
import { mapProject } from '../src/fix/map/project.ts'

const PACKAGES = { execa: 'lib/**/*.js', zod: 'src/v4/{core,classic}/*.ts', undici: 'lib/**/*.js' }
const SKIPPED = ['**/*.test.*', '**/*.test-d.*', '**/*-wasm.js']
const STEPS = 20
const scratch = await mkdtemp(join(tmpdir(), 'quality-loop-bench-'))
const tokens = (texts: (string | undefined)[]): number =>
  countTokens(texts.join('\n'), { disallowedSpecial: new Set() })

// First, so that the time includes loading the parser.
const sources = await glob(['{execa/lib,undici/lib,zod/src,ajv/{lib,dist},@ai-sdk/*/src}/**/*.{js,ts}'], {
  cwd: 'node_modules',
  ignore: SKIPPED,
})
const files = sources.sort().slice(0, 1000)
const request = { mention: '', policy: 'balanced', budgetTokens: 20_000 } as const
for (const state of ['first time', 'unchanged']) {
  const start = performance.now()
  await buildContext({ ...request, root: 'node_modules', files, focus: files.slice(0, 3), cacheDir: scratch })
  console.log(`${files.length} files, ${state}: ${Math.round(performance.now() - start)} ms`)
}
const all = await mapProject('node_modules', scratch, files)
console.log(`They hold ${(all.reduce((sum, file) => sum + (file.read()?.length ?? 0), 0) / 1e6).toFixed(1)} MB.`)

const rows: Record<string, object> = {}
for (const [name, pattern] of Object.entries(PACKAGES)) {
  const root = join('node_modules', name)
  const paths = (await glob(pattern, { cwd: root, ignore: SKIPPED })).sort()
  const mapped = await mapProject(root, scratch, paths)
  const whole = tokens(mapped.map((file) => file.read()))
  const saved = (left: number): string => `${(100 * (1 - left / whole)).toFixed(0)}%`
  // Steps that each change one file, taken at even intervals.
  const steps = []
  for (let step = 0; step < STEPS; step++) {
    const focus = paths.slice(Math.floor((step * paths.length) / STEPS)).slice(0, 1)
    steps.push(await buildContext({ ...request, root, files: paths, focus, cacheDir: scratch }))
  }
  const sent = steps.map(({ stable, changing }) => stable + changing)
  rows[`${name} ${JSON.parse(await readText(join(root, 'package.json'))).version}`] = {
    files: paths.length,
    tokens: whole,
    skeletons: saved(tokens(mapped.map(({ path, outline }) => `${path}\n${outline?.skeleton}`))),
    signatures: saved(tokens(mapped.map(({ path, outline }) => `${path}\n${outline?.signatures}`))),
    names: saved(tokens(mapped.map(({ path, outline }) => `${path}: ${outline?.defines.join(', ')}`))),
    'a step': saved(tokens(sent) / STEPS),
    'left out': Math.max(...steps.map(({ leftOut }) => leftOut)),
    'estimate/real': (estimateTokens(sent.join('\n')) / tokens(sent)).toFixed(2),
  }
}
console.table(rows)
await rm(scratch, { recursive: true })
