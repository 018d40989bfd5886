import which from 'which'
import { expect, test } from 'vitest'
import { resolveConfig } from '../../src/config/resolve.ts'
import { readSurface } from '../../src/surface/surface.ts'
import { hinderedCall } from '../../src/room/blame/trouble.ts'
import { hooksWithheld, withheldFrom } from '../../src/room/blame/withheld.ts'
import { folder } from '../support/folder.ts'
import { skill, step } from './support.ts'

async function scene(more = {}) {
  const root = folder({
    's/SKILL.md': skill('s'),
    's/helpers.py': 'run(["tesseract", page])',
    '.venv/bin/sheet': '#!/bin/sh',
  })
  const config = resolveConfig(
    { product: { skills: ['s'], cli: { greet: ['greet'] }, network: ['localhost:7000'] } },
    root,
  )
  return {
    config,
    surface: await readSurface(config),
    servers: [],
    shell: false,
    lent: ['STYLE'],
    hidden: [],
    confined: true,
    apart: false,
    blocked: { room: [], product: [] },
    unanswered: [],
    replaced: { room: [], product: [] },
    openedMs: Date.now(),
    ...more,
  }
}

test.each([
  [{ outcome: 'invalid' }, 'Bash room.shell'],
  [{ kind: 'other', tool: 'WebSearch', outcome: 'invalid' }, 'WebSearch room.tools'],
  [{ kind: 'fetch', target: 'https://docs.example/a', outcome: 'refused' }, 'docs.example room.network'],
  [{ output: 'bash: line 1: sheet: command not found' }, 'sheet room.paths'],
  [{ output: "FileNotFoundError: [Errno 2] No such file or directory: 'sheet'" }, 'sheet room.paths'],
  [{ output: "ModuleNotFoundError: No module named 'openpyxl'", outcome: 'ok' }, 'openpyxl room.paths'],
  [{ target: 'greet', output: 'spawn sheet ENOENT' }, 'sheet product.paths'],
  [{ target: 'greet', output: "Chromium distribution 'chrome' is not found at /opt/c\n" }, '/opt/c product.paths'],
  [{ output: 'Error: Could not find Chrome (ver. 140.0.1).' }, 'Chrome room.paths'],
  [{ target: 'cd a && greet', output: 'Set GREET_TOKEN first' }, 'GREET_TOKEN product.env'],
  [{ target: 'STYLE=a MOOD=b greet', outcome: 'ok' }, 'MOOD room.env'],
  [{ target: 'curl', output: 'curl: (6) Could not resolve host: docs.example' }, 'docs.example room.network'],
  [{ output: 'bash: line 1: invented-by-the-skill: command not found' }, ''],
  [{ output: "No module named 'helpers'" }, ''],
  [{ output: "Cannot find module './typo'" }, ''],
  [{ output: 'cat: sheet: No such file or directory' }, ''],
  [{ output: 'SyntaxError: UNEXPECTED_TOKEN' }, ''],
  [{ kind: 'other', tool: 'Invented', outcome: 'invalid' }, ''],
])('%j withholds "%s"', async (fields, expected) => {
  expect(
    withheldFrom([step(fields)], await scene())
      .map(({ name, setting }) => `${name} ${setting}`)
      .join(),
  ).toBe(expected)
})

test('a product call that failed on a blocked host spoils the room, and a look-alike does not', async () => {
  const blocked = await scene({ blocked: { room: [], product: ['api.example'] } })
  const failed = (output: string, more = {}) => [step({ target: 'greet Dana', output, ...more })]
  expect(hinderedCall(failed('Sorry'), blocked)).toBe(
    'Step 1 failed when the product was refused api.example. Add it to product.network.\nSorry',
  )
  expect([
    hinderedCall(failed('unknown option --style'), blocked),
    hinderedCall(failed('Hello', { outcome: 'ok' }), blocked),
    hinderedCall(failed('Sorry', { target: 'ls' }), blocked),
    hinderedCall(failed('ECONNREFUSED 127.0.0.1:7000'), await scene()),
    hinderedCall(failed('fetch failed'), await scene({ confined: false })),
  ]).toEqual(Array(5).fill(undefined))
})

test('a refused update check explains nothing, unless a call says that it failed on it', async () => {
  const checked = await scene({ blocked: { room: [], product: ['registry.npmjs.org'] } })
  const told = (output: string) => {
    const steps = [step({ target: 'greet', output })]
    return [hinderedCall(steps, checked) !== undefined, withheldFrom(steps, checked).length]
  }
  expect(told('No such colleague')).toEqual([false, 0])
  expect(told('Cannot reach registry.npmjs.org')).toEqual([true, 1])
})

test.each(['https://api.example', 'a.example, b.example', '*'])('%s is refused as a host', (host) => {
  expect(() => resolveConfig({ product: { docs: ['a'], network: [host] } }, folder())).toThrow(
    /product\.network.*expected one host, such as 'api\.example\.com'/,
  )
})

test('a hook that lacks a program, or its agent, names the setting', async () => {
  const own = await scene()
  const said = (text: string): any => [{ from: 'hook', text }]
  expect(hooksWithheld(said("SessionStart:startup (exit 1): Cannot find package 'zod'"), own)).toEqual([
    { what: 'hook', name: 'zod', setting: 'room.paths' },
  ])
  expect(hooksWithheld(said('SessionStart:startup: If you see "sheet: not found", install it'), own)).toEqual([])
  own.config.room.agent = 'codex'
  expect(hooksWithheld([], own)).toEqual([{ what: 'hook', name: 'claude', setting: 'room.agent' }])
})

test.each([{ teardown: ['rm', '{{home}}/a'] }, { evidence: { run: { command: ['node', '{{work}}/a.js'] } } }])(
  '%j cannot be aimed at what the agent left',
  (more) => {
    expect(() => resolveConfig({ product: { docs: ['a'] }, ...more }, folder())).toThrow(
      '{{work}} and {{home}} are not filled in a command that runs outside the sandbox',
    )
  },
)

test.skipIf(which.sync('tesseract', { nothrow: true }) || which.sync('qpdf', { nothrow: true }))(
  'a well-known program that this machine lacks is withheld, if the product counts on it',
  async () => {
    const own = await scene()
    const lacking = (name: string, target = '') =>
      withheldFrom([step({ target, output: `sh: 2: ${name}: not found` })], own).map(({ setting }) => setting)
    expect([lacking('tesseract'), lacking('qpdf'), lacking('qpdf', 'greet')]).toEqual([
      ['room.paths'],
      [],
      ['product.paths'],
    ])
  },
)
