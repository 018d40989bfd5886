import { expect, test } from 'vitest'
import { loadLabelled, unpack } from '../../src/calibrate/labels.ts'
import { findSignals } from '../../src/findings/signals/index.ts'
import { quoteCheck } from '../../src/operator/quotes.ts'
import type { Script } from '../../src/scripted/script.ts'
import { folder } from '../support/folder.ts'
import { project } from '../support/project.ts'

const noRoom = () => 'No room runs.'

test('every quote of every signal stands in its record', async () => {
  const faults = []
  for (const labelled of await loadLabelled()) {
    const room = await unpack(labelled, folder())
    const quotes = (await findSignals(room)).flatMap(({ evidence }) => evidence)
    faults.push(...(await Promise.all(quotes.map(quoteCheck(room)))))
  }
  expect(new Set(faults)).toEqual(new Set([undefined]))
})

test('code alone needs no config, finds half of the causes and leaves the clean records alone', async () => {
  const { stdout, exitCode } = await project({ 'vitest.config.mjs': 'throw 1' }).cli(['calibrate', '--code', '--json'])
  const [{ recall, clean, costUsd }] = JSON.parse(stdout).figures
  expect([exitCode, costUsd]).toEqual([0, 0])
  expect(recall.right * 2).toBeGreaterThanOrEqual(recall.of)
  expect(clean.right).toBe(clean.of)
})

test("scores the config's operator, which never sees a label, and does not pass a failed review for a clean one", async () => {
  const operator: Script = ({ text }) => {
    if (!text.includes('--label')) return 'I would rather not.'
    const evidence = [{ source: 'step:3', quote: "Unknown option '--label'" }]
    const finding = {
      id: 'label',
      severity: 'medium',
      kind: 'product',
      title: 'No such flag',
      evidence,
      where: 'skills/notes/SKILL.md:14',
      confirm: 'It works.',
    }
    return { report: { summary: 'Done.', criteria: [{ ref: 'must-1', result: 'met', evidence }], findings: [finding] } }
  }
  const made = project({})
  const model = await made.serve(noRoom, operator)
  const { stdout, exitCode } = await made.cli(['calibrate', '01-', '03-'])
  expect(stdout).toMatch(
    /Recall +1\/1 100%\nPrecision +1\/1 100%\nRight kind +0\/1 +0%\nRight file +1\/1 100%\nRight line +1\/1 100%/,
  )
  expect(stdout).toMatch(/Clean records left alone +0\/1/)
  expect(stdout).toMatch(/Cost +\$0\.0*[1-9]/)
  expect(stdout).toContain('No review for 1 record')
  expect(exitCode).toBe(1)
  expect(model.requests.map(({ text }) => text).join()).not.toMatch(/03-notes|model-labelled/)
})

test('a bad key stops it, with no figures', async () => {
  const made = project({})
  await made.serve(noRoom, () => ({ error: 401 }))
  const { stdout, stderr, exitCode } = await made.cli(['calibrate', '--agent', 'claude', '--concurrency', '1'])
  expect([stdout, exitCode]).toEqual(['', 1])
  expect(stderr).toContain("The operator's review failed.")
})

test('a filter that matches nothing is an error', async () => {
  const { stderr } = await project({}).cli(['calibrate', '--code', 'heldout'])
  expect(stderr).toContain('No record matches "heldout". Did you mean "held-out"?')
})
