import type { Sighting } from '../findings/schema.ts'
import type { Cause } from './labels.ts'

/** So many right, of so many. */
export interface Share {
  right: number
  of: number
}

export interface Score {
  /** Of the planted causes, those that a finding is about. */
  recall: Share
  /** Of the findings, those that are the first about a planted cause. */
  precision: Share
  /** Of the causes found, those with a right kind, file and line. A cause whose label gives no such place is left out. */
  kind: Share
  file: Share
  line: Share
  /** Of the findings, those whose every quote is in the record. */
  quotes: Share
  /** Of the clean records, those with no finding. */
  clean: Share
}

export const MEASURES = ['recall', 'precision', 'kind', 'file', 'line', 'quotes', 'clean'] as const
const LINES_OFF = 2

export interface Marked {
  score: Score
  missed: Cause[]
  /** The findings that are about no planted cause, or repeat another. */
  extra: Sighting[]
}

/** `findings` is undefined when the review failed: then nothing was found, and nothing was shown to be clean. */
export function mark(causes: Cause[], findings: Sighting[] | undefined): Marked {
  const extra = [...(findings ?? [])]
  const found: [Cause, Sighting][] = []
  for (const cause of causes) {
    const index = extra.findIndex((finding) => isAbout(finding, cause))
    if (index >= 0) found.push([cause, extra.splice(index, 1)[0]!])
  }
  const share = <T>(all: T[], isRight: (each: T) => boolean): Share => ({
    right: all.filter(isRight).length,
    of: all.length,
  })
  const placed = found.filter(([cause]) => cause.where)
  const score: Score = {
    recall: { right: found.length, of: causes.length },
    precision: { right: found.length, of: findings?.length ?? 0 },
    kind: share(found, ([cause, finding]) => cause.kinds.includes(finding.kind)),
    file: share(placed, ([cause, finding]) => inFile(finding, cause)),
    line: share(
      placed.filter(([cause]) => lineOf(cause.where)),
      ([cause, finding]) => onLine(finding, cause),
    ),
    quotes: share(findings ?? [], ({ verified }) => verified),
    clean: share(causes.length === 0 ? [findings] : [], (each) => each?.length === 0),
  }
  return { score, missed: causes.filter((cause) => !found.some(([each]) => each === cause)), extra }
}

export function total(scores: Score[]): Score {
  const sum = (measure: keyof Score, part: keyof Share): number =>
    scores.reduce((amount, score) => amount + score[measure][part], 0)
  const entries = MEASURES.map((measure) => [measure, { right: sum(measure, 'right'), of: sum(measure, 'of') }])
  return Object.fromEntries(entries) as Record<keyof Score, Share>
}

/** It must both point at the cause and speak of it, so that neither a guessed word nor a stray quote is enough. */
function isAbout(finding: Sighting, cause: Cause): boolean {
  const said = [finding.id, finding.title, finding.detail].join(' ').toLowerCase()
  const points = inFile(finding, cause) || finding.evidence.some(({ source }) => cause.sources.includes(source))
  return points && cause.words.some((word) => said.includes(word.toLowerCase()))
}

function inFile(finding: Sighting, { where }: Cause): boolean {
  return where !== undefined && finding.where.includes(where.replace(/:\d+$/, ''))
}

function onLine(finding: Sighting, cause: Cause): boolean {
  const [given, right] = [lineOf(finding.where), lineOf(cause.where)]
  return inFile(finding, cause) && given !== undefined && right !== undefined && Math.abs(given - right) <= LINES_OFF
}

function lineOf(where = ''): number | undefined {
  const line = /:(\d+)/.exec(where)?.[1]
  return line ? Number(line) : undefined
}
