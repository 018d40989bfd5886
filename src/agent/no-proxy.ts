import type { Env } from '../base/process.ts'

/** The variables that keep an agent's calls to our MCP servers, on loopback, away from the user's proxy. */
export function noProxyForLoopback(env: Env): Env {
  const hosts = [env['NO_PROXY'] ?? env['no_proxy'], '127.0.0.1'].filter(Boolean).join(',')
  return { NO_PROXY: hosts, no_proxy: hosts }
}
