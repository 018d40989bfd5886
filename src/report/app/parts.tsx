import type { ComponentChildren, VNode } from 'preact'
import type { Evidence } from '../../record/schema.ts'
import { CODE_SPAN } from '../words.ts'
import { href } from './data.ts'

/** A word in a pill. Its colour comes from `tone`, or from the word itself. */
export function Badge({ word, tone = word }: { word: string; tone?: string }): VNode {
  return (
    <span class="badge" data-tone={tone}>
      {word.replace('-', ' ')}
    </span>
  )
}

export function prose(text: string): ComponentChildren {
  return text
    .split(CODE_SPAN)
    .map((piece, index) => (index % 2 ? <code class="word">{piece.slice(1, -1)}</code> : piece))
}

export function Section({ title, children }: { title: string; children: ComponentChildren }): VNode {
  return (
    <section>
      <h2>{title}</h2>
      {children}
    </section>
  )
}

/** It scrolls sideways on a narrow screen, so it can take the keyboard's focus. */
export function Table({ titles, rows }: { titles: string[]; rows: ComponentChildren[][] }): VNode {
  return (
    <div class="card scroll" tabIndex={0}>
      <table>
        <thead>
          <tr>
            {titles.map((title) => (
              <th scope="col">{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((cells) => (
            <tr>
              {cells.map((cell) => (
                <td>{cell}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  )
}

/** Each quote opens the room where it was said. */
export function Quotes({ evidence, room, finding }: { evidence: Evidence[]; room: string; finding?: string }): VNode {
  return (
    <div class="quotes">
      {evidence.map(({ source, quote }) => (
        <a class="quote" href={href({ room, finding, source, quote })}>
          <span>{source.replace(':', ' ')}</span>
          <q>{quote}</q>
        </a>
      ))}
    </div>
  )
}
