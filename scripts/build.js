// Bundles src into dist. Each `NAME.entry.ts` is a program of its own and becomes `dist/NAME.js`.
import { rm } from 'node:fs/promises'
import { basename } from 'node:path'
import { build } from 'esbuild'
import { execa } from 'execa'
import { glob } from 'tinyglobby'

const programs = (await glob('src/**/*.entry.ts')).map((file) => [basename(file, '.entry.ts'), file])

await rm('dist', { recursive: true, force: true })
await build({
  entryPoints: { index: 'src/index.ts', scripted: 'src/scripted/index.ts', ...Object.fromEntries(programs) },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  packages: 'external',
  logLevel: 'warning',
})
for (const step of await glob('build-*.js', { cwd: import.meta.dirname })) await import(`./${step}`)
if (process.argv.includes('--types')) {
  await execa('tsc', ['--declaration', '--emitDeclarationOnly'], { preferLocal: true, stdio: 'inherit' })
}
