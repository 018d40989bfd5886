import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { packageFile } from '../../src/base/paths.ts'
import { CRITERION, numbers, promptOf, roomScript, scratch, SKILL } from '../workload.ts'
import { SCENARIOS, withJudge, type Job, type Peer } from './peer.ts'

// Its own defaults are three runs a case, each with and without the plugin: six times the work.
const ONCE = ['--runs=1', '--ablation=none']

/** It comes with Claude Code, so there is nothing to install. */
export function pluginEval(): Peer {
  const { version } = JSON.parse(
    readFileSync(packageFile('node_modules/@anthropic-ai/claude-code/package.json'), 'utf8'),
  )
  return {
    name: `claude plugin eval ${version}`,
    script: withJudge(roomScript(), 'PASS'),
    setUps: { defaults: () => job([]), '8 at once, its most': () => job(['--concurrency=8']) },
  }
}

function job(tuned: string[]): Job {
  const cwd = scratch({
    '.claude-plugin/plugin.json': JSON.stringify({ name: 'greetings' }),
    'skills/greeter/SKILL.md': SKILL,
    ...Object.fromEntries(numbers(SCENARIOS).flatMap(caseFiles)),
  })
  const flags = ['--no-publish', '--trust-plugin', '--scaffold', '--json=results.json', ...ONCE]
  return {
    cwd,
    words: ['claude', 'plugin', 'eval', '.', ...flags, ...tuned, '--allow-tools', 'Write', 'Edit'],
    judged() {
      const { cases } = JSON.parse(readFileSync(join(cwd, 'results.json'), 'utf8'))
      return (cases as { aggregates: { score: number } }[]).filter(({ aggregates }) => aggregates.score === 1).length
    },
  }
}

function caseFiles(n: number): string[][] {
  return Object.entries({
    'case.yaml': `schema_version: "1.1"\nname: case-${n}\ncontext:\n  scaffold_script: fixture.sh\n`,
    'fixture.sh': '#!/bin/sh\nprintf warm > style.txt\n',
    'prompt.md': `---\nallowed_tools: [Read, Write, Edit, Glob, Grep, Skill]\n---\n\n${promptOf(n)}\n`,
    'graders/style.md': `---\ntype: llm\n---\n\n${CRITERION}\n`,
  }).map(([name, text]) => [`evals/case-${n}/${name}`, text])
}
