import { homedir } from 'node:os'
import { join } from 'node:path'
import { quote } from 'shell-quote'
import { z } from 'zod'
import { readJson } from '../../base/disk.ts'
import { ifMissing } from '../../base/error.ts'
import type { Env } from '../../base/process.ts'

export const SIGN_IN = 'Sign in with `claude auth login`, or set ANTHROPIC_API_KEY.'

// The settings that say how to reach a model. `--restricted` ignores the user's file, so they are passed on.
const userSettings = z.object({
  env: z.record(z.string(), z.coerce.string()).default({}),
  model: z.string().optional(),
  apiKeyHelper: z.string().optional(),
  awsAuthRefresh: z.string().optional(),
  awsCredentialExport: z.string().optional(),
})

// Any other CLAUDE variable tunes a person's session, or belongs to a Claude that started us.
const FOREIGN = /^CLAUDE(?!_CODE_(USE_(BEDROCK|VERTEX|FOUNDRY)|SKIP_\w+_AUTH|OAUTH_TOKEN|CLIENT_|MAX_|API_KEY_))/
const CLOUDS = ['CLAUDE_CODE_USE_BEDROCK', 'CLAUDE_CODE_USE_VERTEX', 'CLAUDE_CODE_USE_FOUNDRY']
const TOKENS = ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN']

export interface SignIn {
  env: Env
  settings: Record<string, string | undefined>
  /** The Keychain and the clouds' own tools find the sign-in through the real home, so HOME cannot be the room's. */
  needsRealHome: boolean
  /** Where the saved login lies, when that is what signs in. It is never opened here. */
  configDir?: string
}

/** What lets Claude Code sign in as it does for the user, and nothing else of theirs. */
export async function signInFrom(given: Env): Promise<SignIn> {
  const home = given['HOME'] ?? homedir()
  const configDir = given['CLAUDE_CONFIG_DIR'] ?? join(home, '.claude')
  const user = await readJson(join(configDir, 'settings.json'), userSettings).catch(ifMissing)
  const { env: saved, apiKeyHelper, ...settings } = user ?? userSettings.parse({})
  // A key in the environment goes to the address in the environment, whatever the file says.
  const all = Object.entries({ ...saved, ...given }).filter(([name]) => !FOREIGN.test(name))
  const env: Env = { ...Object.fromEntries(all), HOME: home }
  const hasToken = TOKENS.some((name) => env[name])
  const needsRealHome = !hasToken && (process.platform === 'darwin' || CLOUDS.some((name) => env[name]))
  // The helper is the user's own program. It must not start in a folder, or with a home, that a room wrote.
  const helper = apiKeyHelper && `export HOME=${quote([home])}; cd; ${apiKeyHelper}`
  return {
    env: { ...env, CLAUDE_CONFIG_DIR: given['CLAUDE_CONFIG_DIR'] },
    settings: { ...settings, apiKeyHelper: helper },
    needsRealHome,
    configDir: hasToken ? undefined : configDir,
  }
}
