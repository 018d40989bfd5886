import { buffer, text } from 'node:stream/consumers'
import { QualityLoopError } from '../../base/error.ts'
import { launch, type Env } from '../../base/process.ts'

export interface Git {
  (args: string[], input?: string): Promise<string>
  bytes(args: string[], input?: string): Promise<Buffer>
}

const NOTHING_RUNS = ['-c', 'core.hooksPath=/dev/null', '-c', 'core.fsmonitor=false', '-c', 'maintenance.auto=false']

/** Git in the user's repository, with their settings. A variable left by a hook or an alias cannot point it elsewhere. */
export function userGit(dir: string, env: Env): Git {
  const kept = Object.entries(env).filter(([name]) => !/^GIT_(?!CONFIG_)/.test(name))
  return gitIn(dir, { ...Object.fromEntries(kept), GIT_OPTIONAL_LOCKS: '0' })
}

/** Git with no user or system settings, so no filter, driver or helper exists for an agent's file to name. */
export function sealedGit(dir: string, variables: Env): Git {
  const identity = ['AUTHOR', 'COMMITTER'].flatMap((who) => [
    [`GIT_${who}_NAME`, 'quality-loop'],
    [`GIT_${who}_EMAIL`, 'fix@quality-loop.invalid'],
  ])
  const unset = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', GIT_LITERAL_PATHSPECS: '1' }
  return gitIn(dir, { PATH: process.env.PATH, ...unset, ...Object.fromEntries(identity), ...variables })
}

/** The entries of `-z` output. */
export function entries(output: string): string[] {
  return output.split('\0').filter(Boolean)
}

function gitIn(dir: string, env: Env): Git {
  const bytes: Git['bytes'] = async (args, input = '') => {
    // Started elsewhere, so that a relative entry of PATH cannot find a `git` that an agent wrote.
    const child = launch(['git', '-C', dir, ...NOTHING_RUNS, ...args], { cwd: '/', env })
    child.stdin.end(input)
    const [stdout, stderr, exit] = await Promise.all([buffer(child.stdout), text(child.stderr), child.exited])
    if (exit.code === 0) return stdout
    throw new QualityLoopError('git-failed', `git ${args[0]} ${exit.how} in ${dir}. ${stderr.trim()}`)
  }
  const git = async (args: string[], input?: string): Promise<string> =>
    (await bytes(args, input)).toString().replace(/\n$/, '')
  return Object.assign(git, { bytes })
}
