/** Replaces every secret in a text. Whatever is written to disk passes through one. */
export type Mask = (text: string) => string

// Shorter values, such as "1" or "true", are settings; masking them would garble the record.
const SHORTEST_SECRET = 6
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

/** A copy of plain data with every string masked. */
export function maskData<T>(data: T, mask: Mask): T {
  return JSON.parse(JSON.stringify(data), (_key, value: unknown) =>
    typeof value === 'string' ? mask(value) : value,
  ) as T
}
