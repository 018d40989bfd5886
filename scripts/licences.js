import { readFile } from 'node:fs/promises'
import { glob } from 'tinyglobby'

/** The licences of the packages whose code is in a bundle, which ask to travel with it. */
export async function licences(metafile) {
  const inputs = Object.values(metafile.outputs).flatMap((output) => Object.entries(output.inputs))
  const used = inputs.filter(([, { bytesInOutput }]) => bytesInOutput > 0)
  const folders = new Set(used.flatMap(([file]) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []))
  const find = (cwd) => glob('licen[cs]e*', { cwd, deep: 1, absolute: true, caseSensitiveMatch: false })
  const files = await Promise.all([...folders].map(find))
  const texts = await Promise.all(files.flat().map((file) => readFile(file, 'utf8')))
  return [...new Set(texts)].join('\n')
}
