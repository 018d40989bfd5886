import type { Evidence } from '../record/schema.ts'
import type { Script } from './script.ts'

const SIGNAL = /^(\S+) \((critical|high|medium|low), ([a-z ]+), (.*?)\): (.*)((?:\n {2}.*)*)/gm

/**
 * An operator with no judgement: it reports code's signals as its findings. Criteria are `unclear`, unless `proof`
 * is given: then all are `met` if a step shows it, and `unmet` if none does.
 */
export function signalsAsFindings({ proof }: { proof?: RegExp } = {}): Script {
  return ({ messages }) => {
    const briefing = messages.find((text) => text.includes('## Criteria')) ?? ''
    const evidence = proof ? provenBy(proof, section(briefing, 'Steps')) : []
    const result = !proof ? 'unclear' : evidence.length > 0 ? 'met' : 'unmet'
    const refs = section(briefing, 'Criteria').match(/(?<=^- )[a-z-]+\d+(?=:)/gm) ?? []
    const findings = [...section(briefing, 'Signals from code').matchAll(SIGNAL)].map(
      ([, id, severity, kind, where, title, rest = '']) => {
        const lines = [...rest.matchAll(/^ {2}(.+?): (.*)/gm)].map(([, source, quote = '']) => ({ source, quote }))
        const confirm = lines.pop()?.quote
        return { id, severity, kind, where, title, confirm, evidence: lines }
      },
    )
    const summary = 'A scripted review: it repeats what code noticed.'
    return { report: { summary, criteria: refs.map((ref) => ({ ref, result, evidence })), findings } }
  }
}

function section(briefing: string, title: string): string {
  return (
    new RegExp(String.raw`^## ${title}\n\n(<(data-\w+)>[^]*?</\2>|[^]*?(?=\n\n## ))`, 'm').exec(briefing)?.[1] ?? ''
  )
}

function provenBy(proof: RegExp, steps: string): Evidence[] {
  return steps.split(/^(?=step:\d+ \()/m).flatMap((step) => {
    const [source] = /^step:\d+/.exec(step) ?? []
    const [quote] = proof.exec(step) ?? []
    return source && quote ? { source, quote } : []
  })
}
