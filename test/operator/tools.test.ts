import { readFileSync, readdirSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { Client } from '@modelcontextprotocol/sdk/client/index.js'
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js'
import { expect, onTestFinished, test } from 'vitest'
import { serveOperatorTools } from '../../src/operator/tools.ts'
import { SITE, configOf, staged } from '../screen/support.ts'
import { folder, writeFiles } from '../support/folder.ts'
import { hasBrowser, hasSandbox } from '../support/machine.ts'

async function operatorOf(files: Record<string, string>, options: object) {
  const room = await staged(configOf(files, options))
  const served = await serveOperatorTools(room.stage, room.config)
  const client = new Client({ name: 'operator', version: '1' })
  await client.connect(new StreamableHTTPClientTransport(new URL(served.url)))
  onTestFinished(() => client.close().then(served.close))
  const call = async (name: string, input: Record<string, unknown>) => {
    const { content, isError } = (await client.callTool({ name, arguments: input })) as any
    return { text: content[0].text, isError, content }
  }
  return { ...room, client, call }
}

test('runs evidence by name, and shell characters stay text', async () => {
  const show = 'console.log(JSON.stringify(process.argv.slice(2)), process.env.QUALITY_LOOP_WORK)'
  const evidence = { show: { command: ['node', 'show.js'], help: 'Takes --all.' } }
  const { call, client, config, folders, stage } = await operatorOf({ 'show.js': show }, { evidence })
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(['run_evidence'])
  const args = ['; touch made', '$(touch made)', '`touch made`', '> made', '*', '--all', '-5', 'a..b']
  expect((await call('run_evidence', { name: 'show', args })).text).toBe(
    `[evidence:1]\n${JSON.stringify(args)} ${folders.work}\n(The command exited with status 0.)`,
  )
  expect(readdirSync(config.root)).toEqual(['show.js'])

  for (const [input, message] of [
    [{ name: 'shw' }, 'unknown evidence "shw". Did you mean "show"? Known: show.'],
    [{ name: 'show', args: ['--output=made'] }, 'is an option that the help of "show" does not name'],
    [{ name: 'show', args: ['a/../../b'] }, 'is a path that could lead anywhere'],
    [{ name: 'show', args: [`--all=${config.root}`] }, 'is a path that could lead anywhere'],
    [{ name: 'show', args: ['a\0'] }, 'holds a NUL character'],
  ] as const) {
    expect(await call('run_evidence', input)).toMatchObject({ isError: true, text: expect.stringContaining(message) })
  }
  expect(stage.observations()).toHaveLength(1)
})

test('cuts off a hanging or an endless command, and says so', async () => {
  const evidence = { hangs: { command: ['sleep', '600'], timeout: 1000 }, endless: { command: ['yes'] } }
  const { call } = await operatorOf({}, { evidence })
  expect((await call('run_evidence', { name: 'hangs' })).text).toBe(
    '[evidence:1]\n(The command was cut off after 1 s.)',
  )
  const { text } = await call('run_evidence', { name: 'endless' })
  expect(text).toMatch(/y\n\(The command was cut off after 200000 characters of output\.\)$/)
  expect(text.length).toBeLessThan(31_000)
})

test.skipIf(!hasSandbox)('inRoom evidence runs sealed, in a copy that holds the withheld files', async () => {
  const outside = folder({ 'key.txt': 'the key' })
  const files = { 'withheld/check.js': `console.log('sum is', require('../sum.js')(2, 3))` }
  const tests = { command: ['node', 'test/check.js'], inRoom: true, files: { 'test/check.js': 'withheld/check.js' } }
  const { call, folders } = await operatorOf(files, { evidence: { tests } })
  const sum = `const fs = require('fs'); fs.writeFileSync('made', ''); console.log('outside:', fs.existsSync('${outside}'))
module.exports = (a, b) => a + b`
  writeFiles(folders.work, { 'sum.js': sum })
  symlinkSync(outside, join(folders.work, 'test'))
  expect((await call('run_evidence', { name: 'tests' })).text).toContain('outside: false\nsum is 5\n')
  expect(readdirSync(folders.work)).toEqual(['sum.js', 'test'])
  expect(readdirSync(outside)).toEqual(['key.txt'])
})

test.skipIf(!hasBrowser)('opens, reads, pictures and closes a screen, and numbers what it saw', async () => {
  const { call, stage } = await operatorOf(SITE, { screens: { form: { page: 'site' } } })
  const name = 'form'
  expect((await call('open_screen', { name: 'forms' })).text).toContain('Did you mean "form"? Known: form.')
  expect((await call('open_screen', { name })).text).toMatch(/^\[screen:1]\nTitle: Sign up/)
  expect((await call('send_keys', { name, keys: ['Dana'] })).text).toContain('textbox "Name": Dana')
  expect((await call('page_events', { name })).text).toContain('input input[name=name] "Name": Dana')
  const { content } = await call('picture_screen', { name })
  expect(content[1].data).toBe(readFileSync(join(stage.recordDir, 'screens/screen-4.png'), 'base64'))
  await call('close_screen', { name })
  expect(await call('read_screen', { name })).toMatchObject({ isError: true })
})
