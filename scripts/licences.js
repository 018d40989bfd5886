import { readFile } from 'node:fs/promises'
import { glob } from 'tinyglobby'

/** The licences of the packages whose code is in a bundle, which ask to travel with it. */
export async function licences(bundled) {
  const folders = new Set(bundled.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []))
  const find = (cwd) => glob('licen[cs]e*', { cwd, deep: 1, absolute: true, caseSensitiveMatch: false })
  const files = await Promise.all([...folders].map(find))
  const texts = await Promise.all(files.flat().map((file) => readFile(file, 'utf8')))
  return [...new Set(texts)].join('\n')
}
