// Bundles src into dist. Each `NAME.entry.ts` is a program of its own and becomes `dist/NAME.js`.
import { readFile, rm, writeFile } from 'node:fs/promises'
import { basename } from 'node:path'
import { execa } from 'execa'
import { build } from 'rolldown'
import { glob } from 'tinyglobby'
import { chunkOf } from './chunks.js'
import { licences } from './licences.js'

// A usual run needs these. Loading their hundreds of small files would take longer than all else that it does.
const INLINED = [
  /^(zod|execa|smol-toml|yaml|unified|remark-parse|mdast-util-.*|unbash|shell-quote|@modelcontextprotocol\/sdk)$/,
  /^(tinyglobby|picomatch|ignore|which|p-limit|write-file-atomic|@exodus\/bytes|fastest-levenshtein|fast-xml-builder)$/,
  /^(log-update|picocolors|strip-ansi|wrap-ansi)$/,
]
const { dependencies } = JSON.parse(await readFile('package.json', 'utf8'))
const external = ['vitest', ...Object.keys(dependencies).filter((name) => !INLINED.some((names) => names.test(name)))]

// Half of zod is its messages in other languages, which it reaches in a way that cannot be shaken out.
const englishOnly = {
  name: 'english-only',
  load: { filter: { id: /zod.v4.locales.index\.js$/ }, handler: () => "export { default as en } from './en.js'" },
}

const programs = (await glob('src/**/*.entry.ts')).map((file) => [basename(file, '.entry.ts'), file])

await rm('dist', { recursive: true, force: true })
const { output } = await build({
  input: { index: 'src/index.ts', scripted: 'src/scripted/index.ts', ...Object.fromEntries(programs) },
  platform: 'node',
  external: (id) => external.some((name) => id === name || id.startsWith(`${name}/`)),
  plugins: [englishOnly],
  // `__filename` is for the inlined libraries that are CommonJS.
  transform: { target: 'node20', define: { __filename: 'import.meta.url' } },
  preserveEntrySignatures: 'allow-extension',
  output: {
    dir: 'dist',
    comments: false,
    minify: false,
    codeSplitting: { includeDependenciesRecursively: false, groups: [{ name: chunkOf, debugName: 'chunks' }] },
  },
})
await writeFile('dist/LICENSES.txt', await licences(output.flatMap(({ moduleIds = [] }) => moduleIds)))
for (const step of await glob('build-*.js', { cwd: import.meta.dirname })) await import(`./${step}`)
if (process.argv.includes('--types')) {
  await execa('tsc', ['--declaration', '--emitDeclarationOnly'], { preferLocal: true, stdio: 'inherit' })
}
