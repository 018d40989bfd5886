import { oneLine } from '../../base/text.ts'
import { idOf, type Reading, type Signal } from './signal.ts'

const FAILED = /^(\S+) \(exit (\d+)\): ([^]*)/

/** Status 2 is how a hook blocks an action on purpose. After any other failure the agent goes on without it. */
export function hookSignals({ record }: Reading): Signal[] {
  return record.messages.flatMap(({ from, text }): Signal[] => {
    const [, hook, status, output = ''] = (from === 'hook' && FAILED.exec(text)) || []
    const isOurs = record.withheld.some(({ what, name }) => what === 'hook' && output.includes(name))
    if (!hook || status === '2' || isOurs) return []
    return [
      {
        id: idOf('hook-failed', hook),
        severity: 'medium',
        kind: 'product',
        title: `The hook \`${hook}\` failed with status ${status}`,
        evidence: [],
        where: `the ${hook} hook`,
        confirm: 'The hook exits with 0, or with 2 to block an action.',
        detail: `It printed: ${oneLine(output, 500) || 'nothing'}`,
      },
    ]
  })
}
