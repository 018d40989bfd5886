// The loop's own work in one iteration on a 5,000-file repository. The agent is a function, and the gate is `true`.
import { mkdtempSync, realpathSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { commitAll, runFix } from '../test/fix/support.ts'
import { writeFiles } from '../test/support/folder.ts'

const FILES = 5000
const ITERATIONS = 12

const pathOf = (n: number): string => `src/part${n % 100}/file${n}.ts`
const sourceOf = (n: number, factor = 1): string =>
  `import { step${n >> 1} } from '../part${(n >> 1) % 100}/file${n >> 1}.ts'\n\n` +
  `export function step${n}(input: number): number {\n${`  input = step${n >> 1}(input) * ${factor}\n`.repeat(40)}  return input\n}\n`

const dir = realpathSync(mkdtempSync(join(tmpdir(), 'bench-')))
try {
  writeFiles(dir, Object.fromEntries(Array.from({ length: FILES }, (_, n) => [pathOf(n), sourceOf(n)])))
  commitAll(dir)
  const marks = [performance.now()]
  const run = await runFix(dir, {
    flags: { gate: ['true'], maxIterations: ITERATIONS + 1 },
    builder({ write }) {
      const n = marks.push(performance.now())
      write({
        [pathOf(n)]: sourceOf(n, 2),
        [pathOf(n + 500)]: sourceOf(n + 500, 2),
        [pathOf(FILES + n)]: sourceOf(FILES + n),
      })
    },
    // Each iteration goes all the way to the verifier.
    verifier: () => ({ verdict: marks.length > ITERATIONS + 1 ? 'accept' : 'reject', reasons: ['Once more.'] }),
  })
  if (run.outcome !== 'complete') throw new Error(run.report)
  const [start = 0, ...gaps] = marks.slice(1).map((mark, index) => mark - (marks[index] ?? 0))
  const sorted = gaps.toSorted((a, b) => a - b).map(Math.round)
  console.log(`${FILES} files. Before the first builder: ${Math.round(start)} ms.`)
  console.log(`An iteration: median ${sorted[ITERATIONS >> 1]} ms, slowest ${sorted.at(-1)} ms, of ${ITERATIONS}.`)
} finally {
  rmSync(dir, { recursive: true, force: true })
}
