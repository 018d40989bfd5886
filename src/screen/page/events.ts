import { createMask } from '../../base/mask.ts'
import { clip, oneLine } from '../../base/text.ts'
import type { PageEvent } from '../../record/schema.ts'

type Fields = [name: string, value: string][]

/** Something done on a page. `fields` are a form's or a query's, and become the event's value. */
export interface Happening extends Omit<PageEvent, 'atMs'> {
  fields?: Fields
}

const MOST_EVENTS = 5000
const LONGEST_VALUE = 4000
// A client that is no browser cannot tell us which fields are passwords.
const PASSWORD_NAME = /pass(?:word|wd|phrase|code)|^(?:pass|pwd?|pin)$|secret/i

/** One room's page events. They stay in this process until the record is saved. */
export class EventLog {
  #entries: (Happening & { atMs: number })[] = []
  #start = performance.now()
  readonly #passwords = new Set<string>()

  add(happening: Happening): void {
    const last = this.#entries.at(-1)
    const sameField = last?.type === 'input' && last.screen === happening.screen && last.target === happening.target
    if (sameField && happening.type === 'input') this.#entries.pop()
    if (this.#entries.length > MOST_EVENTS) return
    const overflow = { screen: happening.screen, type: 'overflow', target: `only ${MOST_EVENTS} events are kept` }
    const atMs = Math.round(performance.now() - this.#start)
    this.#entries.push({ ...(this.#entries.length < MOST_EVENTS ? happening : overflow), atMs })
  }

  addPassword(password: string): void {
    this.#passwords.delete(password.slice(0, -1))
    if (password && this.#passwords.size < MOST_EVENTS) this.#passwords.add(password)
  }

  /** Forgets what was done so far, so that putting a page up is never credited to the room. */
  restart(): void {
    this.#entries = []
    this.#start = performance.now()
  }

  /** Masked only now: a request can arrive before the page has said which of its values is a password. */
  list(mask: (text: string) => string): PageEvent[] {
    const hide = this.hider()
    const field = ([name, value]: Fields[number]): string =>
      `${name}=${PASSWORD_NAME.test(name) || this.#passwords.has(value) ? '[masked]' : value}`
    return this.#entries.map(({ fields, target, value = fields?.map(field).join(', '), ...event }) => ({
      ...event,
      target: oneLine(mask(hide(target)), 300),
      ...(value !== undefined && (value || !fields) && { value: clip(mask(hide(value)), LONGEST_VALUE) }),
    }))
  }

  /** Masks the passwords that a page repeats. */
  hider(): (text: string) => string {
    return createMask(
      Object.fromEntries(Array.from(this.#passwords, (value, index) => [`password${index + 1}`, value])),
    )
  }
}

export function describeEvent({ type, target, value }: PageEvent): string {
  return `${type} ${target}${value === undefined ? '' : `: ${value.replace(/\s+/g, ' ')}`}`
}
