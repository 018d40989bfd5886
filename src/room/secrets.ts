import { credentialsIn } from '../base/mask.ts'
import type { Env } from '../base/process.ts'
import type { Config } from '../config/resolve.ts'

/** What the product is trusted with, by name, for `createMask`. */
export function secretsOf({ product, room }: Config): Env {
  const given = Object.values(product.mcp).map((server) =>
    'url' in server ? { ...credentialsInUrl(server.url), ...server.headers } : server.env,
  )
  const secrets: Env = {}
  for (const [name, value] of [product.env, ...given, credentialsIn(room.env)].flatMap((env) => Object.entries(env))) {
    for (const form of [
      value,
      value?.replace(/^(?:Bearer|Basic|token) +/i, ''),
      ...Object.values(credentialsInUrl(value)),
    ]) {
      if (!form || Object.values(secrets).includes(form)) continue
      let label = name
      for (let n = 2; label in secrets; n++) label = `${name}-${n}`
      secrets[label] = form
    }
  }
  return secrets
}

function credentialsInUrl(url = ''): Env {
  if (!URL.canParse(url)) return {}
  const { password, searchParams } = new URL(url)
  return credentialsIn({ password, ...Object.fromEntries(searchParams) })
}
