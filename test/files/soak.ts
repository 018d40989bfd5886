// Real runs of the real agent under Vitest, with the user's files swapped, killed at seeded moments.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import * as fs from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { setTimeout } from 'node:timers/promises'
import { isDeepStrictEqual } from 'node:util'
import fc from 'fast-check'
import { packageRoot } from '../../src/base/paths.ts'
import { roles, signalsAsFindings, startScriptedModel, turns } from '../../src/scripted/index.ts'
import { descendants, processes, stateOf } from './support.ts'

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGKILL'] as const
const PATIENCE_MS = 60_000
/** Leaves its process group, ignores what signals it can, and keeps writing. */
export const WRITER = `setsid sh -c 'trap "" INT TERM HUP; while :; do echo x >> log; sleep 0.1; done' "$PWD/writer" >/dev/null 2>&1 &`

export interface Site {
  root: string
  project: string
  home: string
  env: Record<string, string>
  vitest: string[]
}

/** A project whose two scenarios swap the same files, and a user who has one of each kind. */
export function layOut(root: string, env: Record<string, string>, options = {}): Site {
  const [project, home] = [join(root, 'project'), join(root, 'home')]
  const config = {
    product: {
      docs: ['GUIDE.md'],
      start: { command: ['sh', '-c', 'while :; do sleep 1; done', join(root, 'daemon')] },
    },
    swap: { '~/.d/config': 'one', '~/.link': 'one', '~/.new/file': 'one', '~/data': 'folder' },
    room: { shell: true },
    setup: ['sh', '-c', 'echo made > made.txt'],
    ...options,
  }
  const scenario = '## Prompt\n\nDo the job.\n\n## Must\n\n- The log is written.\n'
  const files = {
    'project/vitest.config.mjs': `import { qualityLoop } from 'quality-loop'\nexport default { test: { projects: [qualityLoop(${JSON.stringify(config)})] } }`,
    'project/GUIDE.md': 'A guide.',
    'project/scenarios/a.md': scenario,
    'project/scenarios/b.md': scenario,
    'project/one': 'fixture',
    'project/folder/a': 'fixture',
    'project/node_modules/.keep': '',
    'home/dots/config': 'mine',
    'home/dots/linked': 'mine',
    'home/data/a': 'mine',
    'real-tmp/.keep': '',
  }
  for (const [path, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(root, path)), { recursive: true })
    fs.writeFileSync(join(root, path), text, { mode: 0o600 })
  }
  const links = {
    'project/node_modules/quality-loop': packageRoot,
    'project/node_modules/vitest': join(packageRoot, 'node_modules/vitest'),
    'home/.d': 'dots',
    'home/.link': 'dots/linked',
    tmp: 'real-tmp',
  }
  for (const [path, target] of Object.entries(links)) fs.symlinkSync(target, join(root, path))
  const PATH = [join(packageRoot, 'node_modules/.bin'), dirname(process.execPath), '/usr/bin', '/bin'].join(':')
  const vitest = [join(packageRoot, 'node_modules/vitest/vitest.mjs'), '--project', 'quality-loop']
  return { root, project, home, env: { ...env, HOME: home, TMPDIR: join(root, 'tmp'), PATH }, vitest }
}

/** Without the agent's own settings, which it writes as it always does. */
export const userFiles = ({ home }: Site) => stateOf(home, ['.local', '.claude', '.claude.json', '.cache', '.config'])

export const isSwapped = ({ home }: Site) => fs.existsSync(join(home, '.new'))

/** Waits for things to settle, and lists what is still wrong. `known` are the run's processes from before the kill. */
export async function harmDone(site: Site, before: unknown, known: string[]): Promise<string[]> {
  const journals = join(site.home, '.local/state/quality-loop/journals')
  for (const end = Date.now() + PATIENCE_MS; ; await setTimeout(50)) {
    const alive = processes().filter(
      ({ pid, command }) => known.includes(`${pid} ${command}`) || (command + cwdOf(pid)).includes(site.root),
    )
    const open = fs.existsSync(journals) ? fs.readdirSync(journals).filter((name) => name.endsWith('.json')) : []
    const harm = [
      ...alive.map(({ command }) => `still alive: ${command}`),
      ...open.map((name) => `still open: ${name}`),
    ]
    if (harm.length === 0 && !isDeepStrictEqual(userFiles(site), before))
      harm.push(`changed: ${JSON.stringify(userFiles(site))}`)
    if (harm.length === 0) return []
    if (Date.now() < end) continue
    for (const { pid } of alive) signal(pid, 'SIGKILL')
    return harm
  }
}

export async function soak({ runs, seed, log = () => {} }: { runs: number; seed: number; log?(line: string): void }) {
  const room = turns({ shell: `${WRITER} sleep 0.2` })
  const model = await startScriptedModel({ script: roles({ room, operator: signalsAsFindings() }) })
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'soak-')))
  try {
    const site = layOut(root, model.env)
    const before = userFiles(site)
    let lengthMs = 0
    const kills = fc.record({ thousandths: fc.noBias(fc.nat(1000)), twice: fc.boolean(), wholeGroup: fc.boolean() })
    const result = { runs, whileSwapped: 0, harm: [] as string[] }
    for (const [n, kill] of fc.sample(kills, { seed, numRuns: runs }).entries()) {
      const name = SIGNALS[n % SIGNALS.length]
      if (n % 20 === 0) lengthMs = await timeWholeRun(site)
      let ran, afterMs
      // A run that ends before its kill does not count, and shows that the machine has become quicker.
      do {
        afterMs = Math.round((lengthMs * kill.thousandths) / 1000)
        ran = await runOnce(site, { ...kill, name, afterMs })
        if (!ran.killed) lengthMs = ran.ms * 0.95
      } while (!ran.killed)
      const harm = [...(ran.hung ? ['did not exit'] : []), ...(await harmDone(site, before, ran.known))]
      result.whileSwapped += Number(ran.swapped)
      result.harm.push(...harm.map((fault) => `run ${n + 1}, ${name} after ${afterMs} ms: ${fault}`))
      log(
        `${n + 1}: ${name} after ${afterMs} ms${ran.swapped ? ', while swapped' : ''}: ${harm.join('; ') || 'no harm'}`,
      )
    }
    return result
  } finally {
    await model.close()
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 })
  }
}

async function timeWholeRun(site: Site) {
  const { code, output, ms } = await runOnce(site)
  if (code !== 0) throw new Error(`A run that was left alone failed:\n${output}`)
  return ms
}

/** Its stdin is a pipe that never closes. */
async function runOnce(
  site: Site,
  kill?: { name: NodeJS.Signals; afterMs: number; twice: boolean; wholeGroup: boolean },
) {
  const start = Date.now()
  const child = spawn(process.execPath, [...site.vitest, '--run'], { cwd: site.project, env: site.env, detached: true })
  const ran = { output: '', known: [] as string[], swapped: false, killed: false }
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (chunk) => (ran.output += chunk))
  const exited = once(child, 'exit').then(() => true)
  const exitsWithin = (ms: number) => Promise.race([exited, setTimeout(ms, false, { ref: false })])
  if (kill && !(await exitsWithin(kill.afterMs))) {
    Object.assign(ran, { known: descendants(child.pid), swapped: isSwapped(site), killed: true })
    const target = kill.wholeGroup ? -child.pid : child.pid
    signal(target, kill.name)
    if (kill.twice && !(await exitsWithin(30))) signal(target, kill.name)
  }
  const hung = !(await exitsWithin(PATIENCE_MS))
  child.kill('SIGKILL')
  return { ...ran, hung, code: child.exitCode, ms: Date.now() - start }
}

function signal(pid: number, name: NodeJS.Signals) {
  try {
    process.kill(pid, name)
  } catch {
    // It has just ended by itself.
  }
}

function cwdOf(pid: number) {
  try {
    return fs.readlinkSync(`/proc/${pid}/cwd`)
  } catch {
    return ''
  }
}
