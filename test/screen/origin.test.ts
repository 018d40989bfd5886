import { once } from 'node:events'
import { symlinkSync } from 'node:fs'
import { get, request } from 'node:http'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { loadScenarios } from '../../src/scenario/load.ts'
import { describeEvent } from '../../src/screen/page/events.ts'
import { checkScreens } from '../../src/screen/declared.ts'
import { scenario } from '../support/project.ts'
import { SITE, configOf, scenarioOf, staged } from './support.ts'

// Not fetch, which would tidy the path first.
function ask(port: number, path: string, headers = {}) {
  return new Promise<{ status?: number; body: string; location?: string }>((resolve, reject) => {
    get({ host: '127.0.0.1', port, path, headers }, async (response) =>
      resolve({ status: response.statusCode, body: await text(response), location: response.headers.location }),
    ).on('error', reject)
  })
}

test('a page has no path out of its folder', async () => {
  const files = { ...SITE, 'site/.env': 'hidden', 'site/a b.css': 'p {}', 'key.txt': 'hidden' }
  const config = configOf(files, { screens: { form: { page: 'site' } } })
  symlinkSync('../key.txt', join(config.root, 'site/link.txt'))
  const [port] = (await staged(config)).stage.ports as [number]
  for (const path of ['../key.txt', '..%2fkey.txt', '%2e%2e/key.txt', 'link.txt', '.env', '%00']) {
    expect(await ask(port, `/form/${path}`), path).toMatchObject({ status: 404 })
  }
  expect(await ask(port, '/form/a%20b.css')).toMatchObject({ status: 200, body: 'p {}' })
  expect(await ask(port, '/done.html?a=1', { referer: `http://127.0.0.1:${port}/form/` })).toMatchObject({
    location: '/form/done.html?a=1',
  })
})

test('a tunnel that cannot be dialled is hung up, and pages are still served', async () => {
  const { stage } = await staged(configOf(SITE, { screens: { form: { page: 'site' } } }))
  const [port] = stage.ports as [number]
  await stage.reachInto(() => Promise.reject(new Error('no more processes')))
  const [error] = await once(request({ host: '127.0.0.1', port, method: 'CONNECT', path: '[::1]:8765' }).end(), 'error')
  expect(error.code).toBe('ECONNRESET')
  expect(await ask(port, '/form/')).toMatchObject({ status: 200 })
})

test('a single file brings along the files it names, and none of its other neighbours', async () => {
  const files = {
    'f/one.html': '<a href="two.html?x=1">Next</a> Not withheld.test.js',
    'f/two.html': '<link href=style.css rel=stylesheet>',
    'f/style.css': 'p {}',
    'f/withheld.test.js': 'hidden',
  }
  const { stage } = await staged(configOf(files, { screens: { list: { page: 'f/one.html' } } }))
  const status = async (name: string) => (await fetch(new URL(name, stage.values['screen:list']))).status
  expect(await Promise.all(['', 'two.html', 'style.css', 'withheld.test.js'].map(status))).toEqual([200, 200, 200, 404])
})

test('a client that is no browser gets the page as it is, and its requests are recorded', async () => {
  const { stage, cleanup } = await staged(configOf(SITE, { screens: { form: { page: 'site' } } }))
  const url = stage.values['screen:form']!
  expect(await (await fetch(url)).text()).toBe(SITE['site/index.html'])
  await fetch(`${url}done.html`, { method: 'POST', body: new URLSearchParams({ name: 'tok-123456', password: 'a' }) })
  await fetch(`${url}done.html`, { method: 'PUT', body: '{"type":"submit","user":{"passcode":1}}' })
  expect((await stage.pageEvents()).map(describeEvent)).toEqual([
    'request GET /form/',
    'request POST /form/done.html: name=[masked:TOKEN], password=[masked]',
    'request PUT /form/done.html: type=submit, passcode=[masked]',
  ])
  expect(stage.roomPorts).toEqual([])
  expect(await cleanup.run()).toEqual([])
  await expect(fetch(url)).rejects.toThrow('fetch failed')
})

test("where the room's shell reaches the page, posing as a browser gets no way into the log", async () => {
  const screens = { form: { page: 'site' } }
  const load = async (options: object) => {
    const { stage } = await staged(configOf(SITE, { screens, ...options }))
    const { body } = await ask(stage.ports[0]!, '/form/', { 'sec-fetch-dest': 'document' })
    return { exposed: stage.roomPorts.length > 0, watched: body.startsWith('<!doctype html><script>') }
  }
  expect(await load({ product: { docs: ['site/done.html'] } })).toEqual({ exposed: true, watched: false })
  expect(await load({ product: { cli: { tool: ['true', '{{cdp}}'] } } })).toEqual({ exposed: false, watched: false })
  expect(await load({})).toEqual({ exposed: false, watched: true })
})

test('a scenario with no use for screens starts nothing', async () => {
  const { stage } = await staged(configOf(SITE, { screens: { form: { page: 'site' } } }), { screens: [] })
  expect(stage).toMatchObject({ values: {}, ports: [] })
  expect(await stage.pageEvents()).toEqual([])
})

test.each([
  ['screens = ["from"]', '', /one.md:2: .*"from".* Did you mean "form"\? Known: form, build\./],
  ['', '{{screen:constructor}}', /would stay unfilled. Known: form, build\./],
  ['checks = [{ screen = "notice", event = "click" }]', '', /"notice".* Known: form, build\./],
  ['checks = [{ screen = "build", event = "click" }]', '', /"build" is a terminal, and only pages have events/],
  ['checks = [{ screen = "form", event = "submitted" }]', '', /unknown event "submitted". Did you mean "submit"/],
  ['checks = [{ evidence = "binding" }]', '', /Did you mean "bindings"\? Known: bindings\./],
])('a scenario with %s%s does not load', async (frontMatter, words, message) => {
  const files = {
    'scenarios/fine.md': scenario('Open {{screen:form}}'),
    'scenarios/one.md': scenario(`Go. ${words}`, frontMatter),
  }
  const screens = { form: { page: 'site' }, build: { terminal: ['make'] } }
  const [fine, one] = await loadScenarios(configOf(files, { screens, evidence: { bindings: { command: ['true'] } } }))
  expect(fine).toHaveProperty('scenario')
  expect((one as any).error.message).toMatch(message)
})

test("an unknown screen in the product's settings lists the known ones", () => {
  const product = { cli: { tool: ['true', '{{screen:from}}'] } }
  expect(() => checkScreens(configOf(SITE, { product, screens: { form: { page: 'site' } } }), scenarioOf())).toThrow(
    '{{screen:from}}: unknown screen "from". Did you mean "form"? Known: form.',
  )
})

test.each([
  ['gone.html', 'does not exist'],
  ['.', 'holds the scenarios or their results'],
])('refuses the page %s', (page, message) => {
  expect(() => checkScreens(configOf({}, { screens: { form: { page } } }), scenarioOf())).toThrow(message)
})
