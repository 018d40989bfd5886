import { count, dollars, oneLine } from '../base/text.ts'
import type { Trial } from './calibrate.ts'
import { PARTS } from './labels.ts'
import { MEASURES, total, type Score, type Share } from './score.ts'

/** The figures for some of the records. */
export interface Column extends Score {
  part: string
  records: number
  notReviewed: number
  costUsd: number
}

const HEADINGS: Record<keyof Score, string> = {
  recall: 'Recall',
  precision: 'Precision',
  kind: 'Right kind',
  file: 'Right file',
  line: 'Right line',
  quotes: 'Verified quotes',
  clean: 'Clean records left alone',
}

/** A column for each part, and one for all when there are several. */
export function columnsOf(trials: Trial[]): Column[] {
  const column = (part: string, some: Trial[]): Column => ({
    part,
    records: some.length,
    notReviewed: some.filter(({ failure }) => failure).length,
    costUsd: some.reduce((sum, { costUsd }) => sum + costUsd, 0),
    ...total(some.map(({ score }) => score)),
  })
  const parts = PARTS.map((part) =>
    column(
      part,
      trials.filter((trial) => trial.part === part),
    ),
  ).filter(({ records }) => records > 0)
  return parts.length > 1 ? [...parts, column('all', trials)] : parts
}

export function describeCalibration(reviewer: string, trials: Trial[]): string {
  const columns = columnsOf(trials)
  const row = (heading: string, cell: (column: Column) => string | number): string =>
    `${heading.padEnd(26)}${columns.map((column) => String(cell(column)).padStart(15)).join('')}`
  const products = new Set(trials.map(({ product }) => product)).size
  const failed = trials.filter(({ failure }) => failure)
  return [
    `${reviewer}, on ${count(trials.length, 'model-labelled record')} of ${count(products, 'product')}`,
    '',
    row('', ({ part }) => part),
    row('Records', ({ records }) => records),
    ...MEASURES.map((measure) => row(HEADINGS[measure], (column) => describeShare(column[measure]))),
    row('Cost', ({ costUsd }) => dollars(costUsd)),
    ...(failed[0]
      ? [
          '',
          `No review for ${count(failed.length, 'record')}, where nothing counts as found or clean. The first: ${oneLine(failed[0].failure ?? '', 300)}`,
        ]
      : []),
  ].join('\n')
}

export function describeTrial({ name, failure, missed, extra, score }: Trial): string {
  const notes = [
    ...(score.recall.right > 0 ? [`found ${score.recall.right}`] : []),
    ...missed.map(({ type }) => `missed: ${type}`),
    ...extra.map(({ id }) => `extra: ${id}`),
  ]
  return `${name.padEnd(16)} ${failure ? 'no review' : notes.join('; ') || 'clean'}`
}

function describeShare({ right, of }: Share): string {
  return of === 0 ? '-' : `${right}/${of} ${`${Math.round((100 * right) / of)}%`.padStart(4)}`
}
