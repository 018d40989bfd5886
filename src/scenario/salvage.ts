// A scenario that does not load has fixtures all the same, and they can be the answer to another.
import { textOf } from '../base/disk.ts'
import { isInside } from '../base/paths.ts'
import { Anchor } from '../config/resolve.ts'
import { isSlip } from './front-matter.ts'

const KEY = /^(\s*)(\[*)\s*["']?([\w-]*)/
const VALUE = /[=:]\s*(?:"([^"\n]+)|'([^'\n]+)|([^\s"'{},#]+))/g

/** The paths that its `files` and `swap` seem to name. It goes by lines, since the text may be neither TOML nor YAML. */
export function salvageFixtures(path: string, root: string): string[] {
  const [front = ''] = textOf(path).split(/^#+ *Prompt/im)
  const at = new Anchor(root)
  const values: string[] = []
  let inTable = false
  // The indent of a `files` or `swap` key whose value may go on below it.
  let opened: number | undefined
  for (const line of front.split('\n')) {
    if (!/^\s*[^\s#]/.test(line)) continue
    const [, indent = '', bracket, key = ''] = KEY.exec(line) ?? []
    const placesFiles = ['files', 'swap'].some((ours) => isSlip(key.toLowerCase(), ours))
    if (bracket) inTable = placesFiles
    if (opened === undefined || (indent.length <= opened && !/^\s*["']/.test(line))) {
      opened = placesFiles && !bracket ? indent.length : undefined
    }
    // A check's `file` is one letter from `files`, and names what a room makes.
    if (!inTable && (opened === undefined || /^\s*file\s*[=:]\s*[^\s{]/.test(line))) continue
    for (const [, ...forms] of line.matchAll(VALUE)) values.push(forms.join(''))
  }
  // One that holds the scenario itself is a mistake, and hiding it could take the product along.
  return values.map(at.path).filter((fixture) => !isInside(path, fixture) && !isInside(root, fixture))
}
