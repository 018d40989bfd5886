// Preloaded into each Node process of a gate. It finds the test runner behind any npm script and asks it for a report.
const { randomUUID } = require('node:crypto')
const { join } = require('node:path')

const program = process.argv[1] ?? ''
const runner = /\/(?:\.bin\/(vitest|jest)|(vitest)\.mjs|bin\/(jest)\.js)$/.exec(program)?.slice(1).find(Boolean)

if (runner) {
  const report = join(process.env.QUALITY_LOOP_REPORTS, `${randomUUID()}.${runner}`)
  // The gate's own choice of file would clash with ours.
  const words = process.argv.filter(
    (word, at, all) => !/^--outputFile\b/.test(word) && !/^--outputFile[.\w]*$/.test(all[at - 1]),
  )
  const flags =
    runner === 'jest'
      ? ['--json', `--outputFile=${report}`]
      : ['--reporter=default', '--reporter=json', `--outputFile.json=${report}`]
  words.splice(words.includes('--') ? words.indexOf('--') : words.length, 0, ...flags)
  process.argv = words
}

// A runner that a test starts is no part of the gate's inventory.
if (runner || process.env.NODE_TEST_CONTEXT) {
  process.env.NODE_OPTIONS = (process.env.NODE_OPTIONS ?? '').replace(/--require="[^"]*ask-for-report.*/, '')
}
