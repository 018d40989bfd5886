/** JavaScript that is written out as it is. */
export class Code {
  readonly source: string

  constructor(source: string) {
    this.source = source
  }
}

/** A value as one line of JavaScript. An object's empty and unset members are left out. */
export function literal(value: unknown): string {
  if (value instanceof Code) return value.source
  if (Array.isArray(value)) return `[${value.map(literal).join(', ')}]`
  if (typeof value === 'object' && value) return `{ ${members(value).join(', ')} }`
  // A comment ends at these two, as at a line feed.
  const json = JSON.stringify(value).replace(/[\u2028\u2029]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`)
  return /['\\]/.test(json) ? json : json.replaceAll('"', "'")
}

/** Each `key: value` of an object. */
export function members(object: object): string[] {
  return Object.entries(object)
    .filter(([, value]) => value !== undefined && (typeof value !== 'object' || Object.keys(value).length > 0))
    .map(([key, value]) => `${/^[A-Za-z_]\w*$/.test(key) ? key : literal(key)}: ${literal(value)}`)
}
