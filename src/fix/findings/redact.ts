import type { Sighting } from '../../findings/schema.ts'
import { fillText } from '../../scenario/fill.ts'
import { findRepeat } from '../../scenario/leak.ts'
import type { Scenario } from '../../scenario/schema.ts'

const WITHHELD = '[withheld: it repeats how the work is judged]'

/** Gives a function that takes out each sentence which repeats a criterion or a finding's `confirm`, and nothing else. */
export function withoutKey(scenarios: Scenario[], findings: { confirm: string }[]): (text: string) => string {
  const criteria = scenarios.flatMap(({ criteria: own, variants }) =>
    own.flatMap(({ text }) => [text, ...variants.map((values) => fillText(text, values))]),
  )
  const key = [...new Set([...criteria, ...findings.map(({ confirm }) => confirm)])].map((text) => ({ text }))
  return (text) => {
    const lines = text.split('\n')
    for (let found; (found = findRepeat(lines.join('\n'), key));) {
      const { criterion, line } = found
      if (lines[line - 1] === WITHHELD) return WITHHELD
      const sentences = lines[line - 1]?.split(/(?<=[.!?]\s)/) ?? []
      const at = sentences.findIndex((sentence) => !sentence.includes(WITHHELD) && findRepeat(sentence, [criterion]))
      // A criterion that is wrapped, or longer than a sentence, takes its first line with it.
      lines[line - 1] = at < 0 ? WITHHELD : sentences.with(at, `${WITHHELD} `).join('').trimEnd()
    }
    return lines.join('\n')
  }
}

/** A finding with its title, place and evidence made fit for the builder to read. */
export function forBuilder<T extends Sighting>(finding: T, hide: (text: string) => string): T {
  // A check's title spells out the check, and `detail` is written with the criteria in hand.
  const isCheck = finding.id.startsWith('check-')
  return {
    ...finding,
    title: isCheck ? 'An agent did not get the result that its task called for' : hide(finding.title),
    where: hide(finding.where),
    evidence: finding.evidence
      .filter(({ source }) => /^(?:step:|file:|reply)/.test(source))
      .map(({ source, quote }) => ({ source, quote: hide(quote) })),
    detail: undefined,
  }
}

export function symptomOf({ kind, where, evidence }: Sighting): string {
  return [`Kind: ${kind}`, `Where: ${where}`, ...evidence.map(({ quote }) => `Seen: ${JSON.stringify(quote)}`)].join(
    '\n',
  )
}
