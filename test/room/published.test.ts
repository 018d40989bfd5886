// Products that others wrote, each from a fresh folder. They come from npm and PyPI, so they run only when asked for.
import { execFileSync } from 'node:child_process'
import { cpSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { turns } from '../../src/scripted/index.ts'
import { hasBrowser, hasSandbox } from '../support/machine.ts'
import { checkout, project, scenario } from '../support/project.ts'

function expectClean(made: ReturnType<typeof project>) {
  const { rooms, findings } = made.findings()
  expect(rooms.map(({ status, reason, reaches }) => [status, reason, reaches])).toEqual([['measured', undefined, []]])
  expect(findings).toEqual([])
  const record = made.record(rooms[0]!)
  expect(record.checks).toMatchObject([{ result: 'met' }])
  return record
}

async function example(name: string) {
  // In a folder of its own, since installing there would prune the project's links.
  const made = project({ 'package.json': '{ "type": "module" }' }, { product: {}, output: 'example/.quality-loop' })
  const filter = (path: string) => !/\/(?:node_modules|\.quality-loop)$/.test(path)
  cpSync(join(checkout, 'examples', name), join(made.dir, 'example'), { recursive: true, filter })
  const registry = Object.entries(process.env).filter(([key]) =>
    /^npm_config_registry$|_proxy$|^NODE_EXTRA_CA_CERTS$/i.test(key),
  )
  const ran = await made.spawn(
    ['env', '-C', 'example', process.execPath, join(checkout, 'dist/cli.js'), 'run'],
    Object.fromEntries(registry),
  )
  expect(ran.exitCode, ran.all).toBe(0)
  return made
}

describe.skipIf(!process.env.QUALITY_LOOP_TEST_PUBLISHED || !hasSandbox)('published products', () => {
  test('@modelcontextprotocol/server-memory', async () => {
    expect(expectClean(await example('memory-server')).reply).toBe('Black.')
  })

  test.skipIf(!hasBrowser)('@playwright/cli and its skill', async () => {
    expectClean(await example('playwright-cli'))
  })

  test.skipIf(!hasBrowser).for([
    [
      'its own browser',
      {
        PLAYWRIGHT_MCP_BROWSER: 'chromium',
        PLAYWRIGHT_MCP_EXECUTABLE_PATH: '/usr/bin/chromium',
        PLAYWRIGHT_MCP_SANDBOX: 'false',
      },
    ],
    ['ours', { PLAYWRIGHT_MCP_CDP_ENDPOINT: '{{cdp}}' }],
  ] as const)('@playwright/cli opens a dev server that the agent starts, in %s', async ([, env]) => {
    const task = scenario(
      'Save the title of the site.',
      'checks = [{ file = "title.txt", contains = "Work in progress" }]',
    )
    const product = { cli: { 'playwright-cli': ['playwright-cli'] }, paths: ['tool/node_modules'], env }
    const made = project({ 'scenarios/a.md': task }, { product })
    execFileSync('npm', ['install', '--no-save', '--prefix', 'tool', '@playwright/cli@0.1.22'], { cwd: made.dir })
    const page = `out.setHeader('content-type', 'text/html').end('<title>Work in progress</title>')`
    const start = `(node -e "http.createServer((_, out) => ${page}).listen(5173, 'localhost', () => console.log())" 2>&1 &) | read`
    const look = 'playwright-cli open http://localhost:5173/ && playwright-cli eval document.title >title.txt'
    await made.measure(turns({ shell: start }, { shell: look }))
    expectClean(made)
  })

  test('@modelcontextprotocol/server-filesystem, which asks the agent for its roots', async () => {
    const files = { command: 'npx', args: ['-y', '@modelcontextprotocol/server-filesystem@2026.8.31'] }
    const task = scenario('Leave a note.', 'checks = [{ file = "note.txt", contains = "Hello" }]')
    const made = project({ 'scenarios/a.md': task }, { product: { mcp: { files } } })
    await made.measure(turns({ mcp: 'files', tool: 'write_file', input: { path: 'note.txt', content: 'Hello' } }))
    expectClean(made)
  })

  test('mcp-server-git from PyPI, in a virtual environment and through uvx', async () => {
    const task = scenario('Start a branch.', 'checks = [{ file = ".git/HEAD", contains = "topic" }]')
    const setup = ['sh', '-c', 'git init -q && git commit -qm Start --allow-empty']
    const made = project({ 'scenarios/a.md': task }, { product: {}, setup })
    execFileSync('sh', ['-c', 'python3 -m venv .venv && .venv/bin/pip install -q mcp-server-git==2026.10.19 uv'], {
      cwd: made.dir,
    })
    const git = (tool: string) => ({ mcp: 'git', tool, input: { repo_path: '.', branch_name: 'topic' } })
    for (const [command, ...args] of [['.venv/bin/mcp-server-git'], ['.venv/bin/uvx', 'mcp-server-git@2026.10.19']]) {
      await made.measure(turns(git('git_create_branch'), git('git_checkout')), undefined, {
        product: { mcp: { git: { command, args } } },
      })
      expectClean(made)
    }
  })
})
