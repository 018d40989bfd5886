/** Replaces every secret in a text. Whatever is written to disk passes through one. */
export type Mask = (text: string) => string

// Shorter values, such as "1" or "true", are settings; masking them would garble the record.
const SHORTEST_SECRET = 6
// Under these keys a plain word is one of our own, such as a severity. A setting may happen to equal it.
const OUR_WORDS = /^(?:severity|kind|status|outcome|result|arm|by|change|form|what):[a-z -]{1,14}$/
const CREDENTIAL_NAME = /(?:KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|CUSTOM_HEADERS)$/i

/** `secrets` maps a name to its value. Each value becomes `[masked:NAME]`, also where JSON or a URL has escaped it. */
export function createMask(secrets: Record<string, string | undefined>): Mask {
  const names = new Map<string, string>()
  for (const [name, value] of Object.entries(secrets)) {
    if (value === undefined || value.length < SHORTEST_SECRET) continue
    const forms = [
      value,
      JSON.stringify(value).slice(1, -1),
      encodeURIComponent(value),
      Buffer.from(value).toString('base64'),
    ]
    for (const form of forms) names.set(form, name)
  }
  const longestFirst = [...names].toSorted(([a], [b]) => b.length - a.length)
  return (text) =>
    longestFirst.reduce((masked, [form, name]) => masked.replaceAll(form, () => `[masked:${name}]`), text)
}

/** The variables whose names say that they hold a credential. */
export function credentialsIn(env: Record<string, string | undefined>): Record<string, string | undefined> {
  return Object.fromEntries(Object.entries(env).filter(([name]) => CREDENTIAL_NAME.test(name)))
}

/** A copy of plain data with every string masked. It shares the strings that hold no secret, which can be large. */
export function maskData<T>(data: T, mask: Mask): T {
  if (typeof data === 'string') return mask(data) as T
  if (typeof data !== 'object' || data === null) return data
  if (Array.isArray(data)) return data.map((item: unknown) => maskData(item, mask)) as T
  const entries = Object.entries(data).filter(([, value]) => value !== undefined)
  const isOurs = (key: string, value: unknown): boolean =>
    typeof value === 'string' && value.length < 20 && OUR_WORDS.test(`${key}:${value}`)
  return Object.fromEntries(
    entries.map(([key, value]) => [key, isOurs(key, value) ? value : maskData(value, mask)]),
  ) as T
}
