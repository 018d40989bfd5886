import { existsSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { execa } from 'execa'
import { TASK_LIST } from '../../src/agent/claude/invocation.ts'
import { packageFile } from '../../src/base/paths.ts'
import { CRITERION, numbers, promptOf, roomScript, scratch, SKILL } from '../workload.ts'
import { SCENARIOS, withJudge, type Job, type Peer, type Place } from './peer.ts'

const PACKAGES = ['promptfoo@0.126', '@anthropic-ai/claude-agent-sdk@0.3']
const TOOLS = ['Write', 'Edit', 'Skill']
// Its agent has these only when they are named. Under the other three tools it has them from the start.
const DELEGATION = ['Task', ...TASK_LIST]
const QUIET = ['TELEMETRY', 'SHARING', 'UPDATE', 'REMOTE_GENERATION'].map((name) => [`PROMPTFOO_DISABLE_${name}`, '1'])

export async function promptfoo({ dir, node }: Place): Promise<Peer> {
  const { stdout: nodeVersion } = await execa(node, ['--print', 'process.versions.node'])
  if (Number.parseInt(nodeVersion) < 22) {
    throw new Error(`promptfoo needs Node 22 or later, and ${node} is ${nodeVersion}. Name one with --node PATH.`)
  }
  const prefix = join(dir, 'pf')
  const own = join(prefix, 'node_modules/promptfoo')
  if (!existsSync(own)) {
    mkdirSync(prefix, { recursive: true })
    const PATH = `${dirname(node)}${delimiter}${process.env['PATH']}`
    await execa('npm', ['install', '--prefix', prefix, '--no-audit', '--no-fund', ...PACKAGES], { env: { PATH } })
  }
  const { version, bin } = JSON.parse(readFileSync(join(own, 'package.json'), 'utf8'))
  const words = [node, join(own, bin.promptfoo), 'eval', '--no-cache', '--no-share', '--output=results.json']
  const atOnce = [...words, `--max-concurrency=${SCENARIOS}`]
  return {
    name: `promptfoo ${version}`,
    script: withJudge(roomScript(), JSON.stringify({ pass: true, score: 1, reason: 'It is warm.' })),
    setUps: {
      defaults: () => job(prefix, words, TOOLS),
      'all at once': () => job(prefix, atOnce, TOOLS),
      "all at once, with the others' subagents": () => job(prefix, atOnce, [...TOOLS, ...DELEGATION]),
    },
  }
}

function job(prefix: string, words: string[], tools: string[]): Job {
  const cwd = scratch({
    'promptfooconfig.json': JSON.stringify(config(tools)),
    'plugin/skills/greeter/SKILL.md': SKILL,
    'work/style.txt': 'warm',
  })
  // It looks for the agent's SDK from the config's folder.
  symlinkSync(join(prefix, 'node_modules'), join(cwd, 'node_modules'))
  return {
    cwd,
    words,
    env: Object.fromEntries(QUIET),
    judged: () => JSON.parse(readFileSync(join(cwd, 'results.json'), 'utf8')).results.stats.successes,
  }
}

function config(tools: string[]): object {
  const agent = {
    path_to_claude_code_executable: packageFile('node_modules/.bin/claude'),
    working_dir: 'work',
    copy_working_dir: 'copy',
    plugins: [{ type: 'local', path: 'plugin' }],
    append_allowed_tools: tools,
  }
  return {
    prompts: ['{{task}}'],
    providers: [{ id: 'anthropic:claude-agent-sdk', config: agent }],
    defaultTest: {
      options: { provider: 'anthropic:messages:claude-haiku-4-5' },
      assert: [{ type: 'llm-rubric', value: CRITERION }],
    },
    tests: numbers(SCENARIOS).map((n) => ({ vars: { task: promptOf(n) } })),
  }
}
