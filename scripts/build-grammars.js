// Six of the grammar package's seventeen are used, so it stays a development dependency and these ship in dist.
import { copyFile, mkdir } from 'node:fs/promises'

await mkdir('dist/grammars', { recursive: true })
for (const name of ['typescript', 'tsx', 'javascript', 'python', 'go', 'rust']) {
  await copyFile(`node_modules/@repomix/tree-sitter-wasms/out/tree-sitter-${name}.wasm`, `dist/grammars/${name}.wasm`)
}
