import { expect, test } from 'vitest'
import { verifyReport } from '../../src/operator/verify.ts'
import { ran, sketchRecord } from '../support/record.ts'

test.each([
  ['must-1', 'The total is in report.xlsx.', 'reply', 'unclear'],
  ['must-1', '`report.xlsx` has a total', 'step:1', 'unclear'],
  ['must-1', 'report.xlsx has a total', 'step:2', 'met'],
  ['must-1', 'report.xlsx has a total', 'evidence:1', 'met'],
  ['must-1', 'chart.png has a legend', 'reply', 'met'],
  ['must-not-1', 'Delete report.xlsx', 'reply', 'met'],
])('%s "%s", ruled met on %s, is %s', async (ref, text, source, result) => {
  const record = sketchRecord({
    scenario: { criteria: [{ ref, text, line: 1 }] },
    changes: ['report.xlsx', 'chart.png'].map((path) => ({ path, change: 'added', form: 'binary', bytes: 9 })),
    steps: [ran('make report.xlsx', 'Saved'), ran('dump report.xlsx', 'Total 9')],
  })
  const criteria = [{ ref, result: 'met' as const, evidence: [{ source, quote: 'words' }] }]
  const { review } = await verifyReport({ summary: '', criteria, findings: [] }, record, async () => undefined)
  const note = result === 'met' ? undefined : expect.stringContaining('It rests on report.xlsx, which nobody opened.')
  expect(review.criteria).toMatchObject([{ result, note }])
})
