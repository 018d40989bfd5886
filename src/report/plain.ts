import stripAnsi from 'strip-ansi'

// Control characters but tab and newline, halves of a pair, what XML forbids, and marks that reorder text.
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\p{Cs}\uFFFE\uFFFF\u202A-\u202E\u2066-\u2069]/gu

/** Text that any file format can hold, and that shows as what it is. */
export function printable(text: string): string {
  return stripAnsi(text)
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
    .replace(UNPRINTABLE, '\uFFFD')
}

/** Text from an agent, safe for a terminal or a CI log: no escape codes, and nothing that CI would take as a command. */
export function plain(text: string): string {
  return printable(text)
    .replace(/(?<!\S):(?=:[a-z])/gi, ': ')
    .replace(/##(?=(?:vso|teamcity)?\[)/gi, '## ')
}

/** A relative path as a URL. */
export function urlPath(path: string): string {
  return printable(path).split('/').map(encodeURIComponent).join('/')
}
