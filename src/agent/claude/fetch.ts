// Permission rules cannot hold WebFetch to a list: Claude approves some sites by itself, and a skill can allow the rest.
import { isListed } from '../../sandbox/network.ts'

/** The control request that has Claude ask us before each fetch. */
export const ASK_BEFORE_FETCH = {
  subtype: 'initialize',
  hooks: { PreToolUse: [{ matcher: 'WebFetch', hookCallbackIds: ['fetch'] }] },
}

const FETCH_REFUSED = 'This host cannot be reached from here.'

export function fetchDecision(url = '', hosts: string[] = []): unknown {
  const { hostname, port } = URL.canParse(url) ? new URL(url) : { hostname: '', port: '' }
  // WebFetch always uses HTTPS.
  const permissionDecision = isListed(hosts, hostname, Number(port) || 443) ? 'allow' : 'deny'
  const reason = permissionDecision === 'deny' && { permissionDecisionReason: FETCH_REFUSED }
  return { hookSpecificOutput: { hookEventName: 'PreToolUse', permissionDecision, ...reason } }
}
