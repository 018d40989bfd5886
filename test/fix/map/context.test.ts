import { readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test, vi } from 'vitest'
import { CONTEXT_POLICIES } from '../../../src/config/fix.ts'
import { buildContext } from '../../../src/fix/map/context.ts'
import { outline } from '../../../src/fix/map/outline.ts'
import { folder, writeFiles } from '../../support/folder.ts'

vi.mock('../../../src/fix/map/outline.ts', { spy: true })

const PROJECT = {
  'src/cart.ts':
    "import { addTax } from './tax.ts'\nexport function cartTotal(sum: number) {\n  return addTax(sum) + 'CART BODY'\n}\n",
  'src/tax.ts': "/** Adds the tax. */\nexport function addTax(sum: number) {\n  return 'TAX BODY'\n}\n",
  'src/page.ts': "export function renderPage() {\n  return cartTotal(1) + 'PAGE BODY'\n}\n",
  'src/mail.ts': "export function sendMail(to: string) {\n  return 'MAIL BODY'\n}\n",
  'SKILL.md': 'Run:\n```sh\ngreet\n```\n',
  '.gitignore': 'dist\n',
  'dist/built.js': 'export const built = 1',
}

function project(files: Record<string, string> = PROJECT) {
  const [root, cacheDir] = [folder(files), folder()]
  const usual = { root, cacheDir, focus: ['src/cart.ts'], mention: '', policy: 'balanced', budgetTokens: 5000 } as const
  return { root, cacheDir, build: (more = {}) => buildContext({ ...usual, focus: [...usual.focus], ...more }) }
}

test('sends the focus whole, its neighbours as skeletons and the rest as names', async () => {
  const { stable, changing, leftOut } = await project().build()
  expect(stable).toContain('src/mail.ts: sendMail\n')
  expect(stable).not.toContain('built')
  expect(changing).toContain(PROJECT['src/cart.ts'])
  expect(changing).toContain('/** Adds the tax. */\nexport function addTax(sum: number) {…}')
  expect(changing).toContain('export function renderPage() {…}')
  expect(changing).toContain('cartTotal: src/page.ts')
  expect(changing).not.toMatch(/TAX BODY|sendMail/)
  expect(leftOut).toBe(0)
})

test.each(['Mend mail.ts.', 'See ./src/mail.ts:2', 'sendMail is slow'])('"%s" brings the file in', async (mention) => {
  expect((await project().build({ focus: [], mention })).changing).toContain('MAIL BODY')
})

test('each policy sends what it says', async () => {
  const { build, cacheDir } = project()
  const focus = ['src/cart.ts', 'SKILL.md']
  const skeletons = await build({ policy: 'skeletons', focus })
  expect(skeletons.changing).not.toContain('BODY')
  expect(skeletons.changing).toContain(`\`\`\`\`\n${PROJECT['SKILL.md']}\`\`\`\``)
  expect((await build({ policy: 'minimal' })).changing).not.toMatch(/BODY|addTax/)
  expect((await build({ policy: 'cache' })).stable).toContain('export function sendMail(to: string) {…}')
  const logged = await build({ policy: 'log', mask: (text: string) => text.replaceAll('CART', '[masked]') })
  expect(logged.changing).toContain('[masked] BODY')
  expect(JSON.parse(readFileSync(join(cacheDir, 'sent.jsonl'), 'utf8'))).toMatchObject({
    ...logged,
    files: { 'src/cart.ts': 'whole', 'src/tax.ts': 'skeleton' },
  })
})

test.each(CONTEXT_POLICIES)('%s: the stable part survives another step and an edited body', async (policy) => {
  const { root, build } = project()
  const { stable } = await build({ policy })
  writeFiles(root, { 'src/mail.ts': PROJECT['src/mail.ts'].replace('MAIL', 'NEW') })
  expect((await build({ policy, focus: ['src/mail.ts'], mention: 'tax.ts' })).stable).toBe(stable)
})

test('parses only what changed, and gets over a damaged cache', async () => {
  const { root, cacheDir, build } = project()
  await build()
  vi.mocked(outline).mockClear()
  writeFiles(root, { 'src/mail.ts': 'export const renamed = 1\n' })
  const context = await build()
  expect(context.stable).toContain('src/mail.ts: renamed')
  expect(outline).toHaveBeenCalledTimes(1)
  writeFiles(cacheDir, { 'outlines.json': '{"version":' })
  expect(await build()).toEqual(context)
})

test('never sends a link, a credential or a file outside the project', async () => {
  const outside = folder({ 'secret.ts': 'export const PRIVATE = 1' })
  const { root, build } = project({ '.env': 'KEY=PRIVATE' })
  symlinkSync(join(outside, 'secret.ts'), join(root, 'link.ts'))
  symlinkSync(outside, join(root, 'dir'))
  const files = ['.env', 'link.ts', 'dir/secret.ts', join('..', outside.split('/').at(-1), 'secret.ts'), 'gone.ts']
  expect(JSON.stringify(await build({ files, focus: files }))).not.toContain('PRIVATE')
})

test('stays within any budget, and counts what it left out', async () => {
  const many = Array.from({ length: 40 }, (_, n) => [
    `m${n}.ts`,
    `export function fun${n}() {\n  return fun${n + 1}()\n}\n`,
  ])
  const { build } = project(Object.fromEntries(many))
  await fc.assert(
    fc.asyncProperty(fc.nat(1500), fc.constantFrom(...CONTEXT_POLICIES), async (budgetTokens, policy) => {
      const { stable, changing, tokens, leftOut } = await build({ budgetTokens, policy, focus: ['m7.ts'] })
      expect(tokens).toBeLessThanOrEqual(budgetTokens)
      expect(leftOut).toBe(40 - new Set((stable + changing).match(/^m\d+\.ts/gm)).size)
    }),
    { seed: 1, numRuns: 40 },
  )
})
