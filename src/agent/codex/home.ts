// Codex runs as two processes. The one on the host holds the sign-in and talks to the model. The other, inside the
// enclosure, runs every command and touches every file. The first gets a home of its own, so that none of the
// user's skills, instructions, hooks or MCP servers come along.
import { mkdir, symlink, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { stringify } from 'smol-toml'
import { QualityLoopError } from '../../base/error.ts'
import type { Env } from '../../base/process.ts'
import { noProxyForLoopback } from '../no-proxy.ts'
import type { AgentTask, Workplace } from '../seam.ts'
import type { SignIn } from './sign-in.ts'

export const ENVIRONMENT = 'workspace'

const FEATURES_OFF = [
  // These would act on the host, or on the user's account.
  'apps',
  'browser_use',
  'computer_use',
  'hooks',
  'image_generation',
  'memories',
  'plugins',
  'shell_snapshot',
  'skill_mcp_dependency_install',
  'tool_suggest',
  // These would go on without end.
  'goals',
  'unbounded_connection_retries',
  // It goes with a saved login, and the scripted model could not read it.
  'enable_request_compression',
  // A skill's description is a part of what is measured.
  'omit_skill_descriptions',
]

const MCP_SECONDS = { startup_timeout_sec: 120, tool_timeout_sec: 86_400 }

export function hasShell({ shell, confinement }: Workplace): boolean {
  return shell && confinement !== undefined
}

/** `foreignSkills` are the files of skills that Codex has found, and must leave out. */
export function settingsFor(place: Workplace, foreignSkills: string[] = []): Record<string, unknown> {
  const lacking = place.tools?.find((name) => name !== 'web_search')
  if (lacking)
    throw new QualityLoopError('no-such-tool', `room.tools: Codex can add only web_search, and not ${lacking}.`)
  const servers = Object.entries(place.mcp).map(([name, { url }]) => [
    name,
    { url, required: true, default_tools_approval_mode: 'approve', ...MCP_SECONDS },
  ])
  const off = [...FEATURES_OFF, ...(hasShell(place) ? [] : ['shell_tool', 'view_image'])]
  return {
    features: Object.fromEntries(off.map((feature) => [feature, false])),
    mcp_servers: Object.fromEntries(servers),
    web_search: place.tools?.length ? 'live' : 'disabled',
    agents: { enabled: false },
    analytics: { enabled: false },
    // An agent that only reads is a judge, and the skills in its folder are what it judges.
    skills: {
      bundled: { enabled: false },
      include_instructions: place.writable.length > 0 || Boolean(place.bundle),
      config: foreignSkills.map((path) => ({ path, enabled: false })),
    },
    tools: { experimental_request_user_input: { enabled: false } },
    // A login shell would reset PATH, and lose the product's CLI.
    allow_login_shell: false,
    // It would claim that there is no sandbox, since the sandbox is not Codex's own.
    include_permissions_instructions: false,
    // Nothing above the working folder is searched, and a `.codex/config.toml` in it starts nothing on the host.
    project_root_markers: [],
    projects: { [place.cwd]: { trust_level: 'untrusted' } },
  }
}

/** Lays out the home, and gives the variables that start Codex in it. */
export async function prepareHome({ workplace: place, env }: AgentTask, binary: string, signIn: SignIn): Promise<Env> {
  const home = join(place.scratch, '.codex')
  await mkdir(home, { mode: 0o700 })
  // Codex's own sandbox does not confine reads, so every command and patch goes to a second process inside ours.
  const inside = { program: place.confinement?.enclosure.launcher, args: [binary, 'exec-server', '--listen', 'stdio'] }
  const environments = hasShell(place)
    ? [{ id: ENVIRONMENT, cwd: place.cwd, initialize_timeout_sec: 120, ...inside }]
    : []
  await Promise.all([
    writeFile(join(home, 'config.toml'), stringify(settingsFor(place))),
    writeFile(
      join(home, 'environments.toml'),
      stringify({ default: environments[0]?.id ?? 'none', include_local: false, environments }),
    ),
    place.instructions && writeFile(join(home, 'AGENTS.md'), place.instructions),
    // Codex writes a renewed token through the link, so the user stays signed in and no copy is ever made.
    signIn.login && symlink(signIn.login, join(home, 'auth.json')),
  ])
  // These would send commands elsewhere, or belong to a Codex that started us.
  const kept = Object.entries(env).filter(
    ([name]) => !/^CODEX_(?:EXEC_SERVER|SANDBOX|SQLITE|THREAD|SESSION)/.test(name),
  )
  return {
    ...Object.fromEntries(kept),
    HOME: signIn.home ?? place.scratch,
    CODEX_HOME: home,
    ...noProxyForLoopback(env),
    // On the host, git could start a program that the room configured.
    GIT_DIR: '/dev/null',
  }
}
