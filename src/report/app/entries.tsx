import type { ComponentChildren, VNode } from 'preact'
import type { Reach } from '../../record/schema.ts'
import { findQuote } from '../excerpt.ts'
import type { Entry } from '../html-room.ts'
import type { Route } from './data.ts'
import { Badge, Section } from './parts.tsx'

// A longer text starts folded, unless it failed or is the one asked for.
const MOST_UNFOLDED = 400

interface Props {
  target?: Entry
  quote?: string
  durationMs: number
  reaches: Reach[]
}

/** The entry that a piece of evidence names. Of several messages, the one that holds the quote. */
export function targetOf(entries: Entry[], { source = '', quote = '' }: Route): Entry | undefined {
  const isFile = (entry: Entry): boolean =>
    source.startsWith('file:') && source.endsWith(`/${entry.source.replace(/^file:(~\/)?/, '')}`)
  const named = entries.filter((entry) => entry.source === source.trim() || isFile(entry))
  return named.find(({ text }) => findQuote(text, quote)) ?? named.at(-1)
}

export function Entries({ title, entries, ...props }: Props & { title: string; entries: Entry[] }): VNode | null {
  if (entries.length === 0) return null
  return (
    <Section title={title}>
      {entries.map((entry) => (
        <EntryCard entry={entry} {...props} />
      ))}
    </Section>
  )
}

function EntryCard({ entry, target, quote, durationMs, reaches }: Props & { entry: Entry }): VNode {
  const { source, label, subject, text, outcome, isDiff, picture, span, nested } = entry
  const isTarget = entry === target
  const failed = outcome !== undefined && outcome !== 'ok'
  const show = (shown: string): ComponentChildren => marked(shown, isTarget ? quote : undefined)
  const share = (ms: number): string => `${Math.min(100, (100 * ms) / (durationMs || 1))}%`
  const unfolded = isTarget || failed || !span || text.length <= MOST_UNFOLDED
  return (
    <details class="card entry" open={unfolded} data-nested={nested || undefined}>
      <summary data-target={isTarget || undefined}>
        <strong>{label}</strong>
        {subject && <code>{show(subject)}</code>}
        {failed && <Badge word={outcome} />}
        {reaches.map(
          (reach) => source === `step:${reach.step}` && <Badge word={`reach ${reach.outcome}`} tone={reach.outcome} />,
        )}
        {span && (
          <span class="track" title={`${(span[0] / 1000).toFixed(1)} s to ${(span[1] / 1000).toFixed(1)} s`}>
            <span style={{ left: share(span[0]), width: share(span[1] - span[0]) }} />
          </span>
        )}
      </summary>
      {text && <pre>{isDiff && !(isTarget && quote) ? diffLines(text) : show(text)}</pre>}
      {picture && <img src={picture} alt={`A picture of ${subject}`} />}
    </details>
  )
}

function marked(text: string, quote = ''): ComponentChildren {
  const span = findQuote(text, quote)
  return span ? [text.slice(0, span[0]), <mark>{text.slice(...span)}</mark>, text.slice(span[1])] : text
}

function diffLines(diff: string): ComponentChildren {
  return diff.split(/^/m).map((line) => {
    if (/^\+(?!\+\+ )/.test(line)) return <ins>{line}</ins>
    return /^-(?!-- )/.test(line) ? <del>{line}</del> : line
  })
}
