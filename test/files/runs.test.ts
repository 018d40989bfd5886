import * as fs from 'node:fs'
import { join } from 'node:path'
import { spawn, type IPty } from '@lydell/node-pty'
import { execa } from 'execa'
import { globSync } from 'tinyglobby'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { roles, signalsAsFindings, startScriptedModel, turns } from '../../src/scripted/index.ts'
import { folder, writeFiles } from '../support/folder.ts'
import { hasSandbox } from '../support/machine.ts'
import { WRITER, harmDone, isSwapped, layOut, soak, userFiles } from './soak.ts'
import { descendants, read } from './support.ts'

const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 120_000, interval: 20 })
const CTRL_C = '\x03'

/** Its rooms start a detached writer, and then hang in a second command. */
async function hangingProject(options = {}) {
  const room = turns({ shell: `echo so far > notes.txt; ${WRITER}` }, { shell: 'sleep 600' })
  const model = await startScriptedModel({ script: roles({ room, operator: signalsAsFindings() }) })
  onTestFinished(() => model.close())
  const site = layOut(folder(), model.env, options)
  const saved = (pattern: string) =>
    globSync(`.quality-loop/runs/*/*/${pattern}`, { cwd: site.project }).map((path) => read(site.project, path))
  const hanging = () => eventually(() => expect(saved('stream.jsonl').join()).toContain('sleep 600'))
  return { site, before: userFiles(site), saved, hanging }
}

describe.skipIf(!hasSandbox)('in a terminal', () => {
  const twice = (key: string) => async (terminal: IPty) => {
    terminal.write(key)
    await new Promise(setImmediate)
    terminal.write(key)
  }

  test.each([
    ['run', 'Ctrl-C', (terminal) => terminal.write(CTRL_C)],
    ['run', 'Ctrl-C twice', twice(CTRL_C)],
    ['run', 'closing the terminal', (terminal) => terminal.destroy()],
    ['watch', 'Ctrl-C', (terminal) => terminal.write(CTRL_C)],
    ['watch', 'Ctrl-C twice', twice(CTRL_C)],
    ['watch', 'SIGTERM', (terminal) => terminal.kill('SIGTERM')],
    ['watch', 'SIGKILL', (terminal) => terminal.kill('SIGKILL')],
  ])('%s mode: %s puts the files back, leaves no process and keeps the evidence', async (mode, how, interrupt) => {
    const { site, before, saved, hanging } = await hangingProject()
    const terminal = spawn(process.execPath, [...site.vitest, `--${mode}`], { cwd: site.project, env: site.env })
    let exited = false
    terminal.onExit(() => (exited = true))
    onTestFinished(() => void (exited || terminal.kill('SIGKILL')))
    await hanging()
    expect(isSwapped(site)).toBe(true)
    const known = descendants(terminal.pid)
    await interrupt(terminal)
    if (mode === 'watch' && how.startsWith('Ctrl-C')) {
      // The key only cancels the run, so the files must be back while Vitest is still open.
      await eventually(() => expect(userFiles(site)).toEqual(before))
      await eventually(() => expect(exited || terminal.write(CTRL_C)).toBe(true))
    }
    expect(await harmDone(site, before, known)).toEqual([])
    expect(saved('steps.jsonl').join()).toContain('echo so far')
    if (how !== 'SIGKILL') expect(saved('files/*-notes.txt')).toEqual(['so far\n'])
  })
})

test.skipIf(!hasSandbox)('the time limit ends a detached writer, sandbox or none, and an edit is kept', async () => {
  const runs = [true, false].map(async (sandbox) => {
    const { site, before, saved, hanging } = await hangingProject({ sandbox, room: { shell: true, timeout: 12_000 } })
    const options = { cwd: site.project, env: site.env, extendEnv: false, reject: false, all: true }
    const run = execa(process.execPath, [...site.vitest, '--run', 'a.md'], options)
    await hanging()
    writeFiles(site.home, { '.d/config': 'edited during the run' })
    const { all } = await run
    expect(await harmDone(site, before, [])).toEqual([])
    expect(JSON.parse(saved('record.json')[0]).ending.kind).toBe('time-limit')
    expect(saved('files/*-log.txt')[0]).toMatch(/^x\nx\n/)
    expect(saved('files/*-config.txt')).toEqual(['edited during the run'])
    expect(read(/kept at\s+(\S+)\./.exec(all)[1])).toBe('edited during the run')
    expect(fs.readdirSync(join(site.root, 'real-tmp')).filter((name) => /^w\w{6}$/.test(name))).toEqual([])
  })
  await Promise.all(runs)
})

test.skipIf(!hasSandbox)('a short soak does no harm', async () => {
  expect((await soak({ runs: 4, seed: 3 })).harm).toEqual([])
})
