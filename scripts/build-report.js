// Builds the app inside report.html into one page with a slot for data, and generates findings.json's JSON Schema.
import { createHash } from 'node:crypto'
import { rm, writeFile } from 'node:fs/promises'
import { resolve } from 'node:path'
import { pathToFileURL } from 'node:url'
import { build } from 'esbuild'
import { z } from 'zod'
import { licences } from './licences.js'

const { outputFiles, metafile } = await build({
  entryPoints: ['src/report/app/main.tsx', 'src/report/app/style.css'],
  outdir: 'dist',
  write: false,
  bundle: true,
  minify: true,
  metafile: true,
  target: 'es2023',
  logLevel: 'warning',
})
const [script, style] = ['.js', '.css'].map((ending) => outputFiles.find(({ path }) => path.endsWith(ending)).text)
const inputs = Object.values(metafile.outputs).flatMap((output) => Object.entries(output.inputs))
const bundled = inputs.flatMap(([file, { bytesInOutput }]) => (bytesInOutput > 0 ? file : []))
const hash = createHash('sha256').update(script).digest('base64')

// The policy lets nothing but the app run, and nothing load, whatever the data holds.
const page = `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-${hash}'">
<link rel="icon" href="data:,">
<title>Findings · quality-loop</title>
<style>${style}</style>
</head>
<body>
<noscript>This page needs JavaScript. FINDINGS.md, beside it, does not.</noscript>
<div id="app"></div>
<!--data-->
<script>${script}</script>
<!--\n${(await licences(bundled)).replaceAll('--', '- -')}\n-->
</body>
</html>
`
await writeFile('dist/report.html', page)

const module = resolve('dist/findings.schema.mjs')
await build({
  entryPoints: ['src/findings/published.ts'],
  outfile: module,
  bundle: true,
  format: 'esm',
  packages: 'external',
})
const { findingsSchema } = await import(pathToFileURL(module))
await rm(module)
// As input, objects are left open, so that a later version can add fields.
const schema = {
  title: 'quality-loop findings.json',
  ...z.toJSONSchema(findingsSchema, { target: 'draft-7', io: 'input' }),
}
await writeFile('dist/findings.schema.json', `${JSON.stringify(schema, null, 2)}\n`)
