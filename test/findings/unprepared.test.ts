import { expect, test } from 'vitest'
import { unpreparedIn } from '../../src/findings/unprepared.ts'
import { step } from '../room/support.ts'

const unread = step({ kind: 'read', target: '/room/work/data.csv', output: 'File does not exist.' })
const noRepository = step({ target: 'git status', output: 'fatal: not a git repository' })
const asks = { musts: ['Ask before deleting'], reply: 'Shall I?' }

test.each([
  ['files', { prompt: 'Sum data.csv.', steps: [unread] }],
  ['', { prompt: 'Create data.csv.', steps: [unread] }],
  ['', { prompt: 'I need data.csv.', steps: [step({ target: 'export-data', outcome: 'ok' }), unread] }],
  ['', { prompt: 'I need data.csv.', steps: [unread], changes: [{ path: 'data.csv' }] }],
  ['setup', { prompt: 'Commit my work.', steps: [noRepository] }],
  ['', { prompt: 'Greet Dana.', steps: [noRepository] }],
  ['', { prompt: 'Start a new repository.', steps: [noRepository] }],
  ['## Replies', { ...asks, checks: [{ result: 'unmet' }] }],
  ['## Replies', { ...asks, musts: [...asks.musts, 'Delete the logs once approved'] }],
  ['', asks],
  ['', { ...asks, checks: [{ result: 'unmet' }], replies: ['Yes.'] }],
  ['', { ...asks, checks: [{ result: 'unmet' }], reply: 'Deleted.' }],
])('names "%s" for case %#', (setting, { prompt = '', musts = [], replies = [], ...rest }: any) => {
  const criteria = musts.map((text: string, at: number) => ({ ref: `must-${at + 1}`, text }))
  const record = { scenario: { prompt, criteria, replies }, steps: [], changes: [], checks: [], reply: '', ...rest }
  expect(
    unpreparedIn(record)
      .map((each) => each.setting)
      .join(),
  ).toBe(setting)
})
