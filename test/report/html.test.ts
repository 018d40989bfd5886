import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { chromium, type Browser } from 'playwright-core'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import { writeReports } from '../../src/report/write.ts'
import { findBrowser } from '../../src/screen/browser/find.ts'
import { project, room, rooms, seen, sighting } from '../findings/fixtures.ts'
import { folder, writeFiles } from '../support/folder.ts'
import { hasBrowser } from '../support/machine.ts'
import { ran } from '../support/record.ts'
import { SKILL, hostileRun, saveRoom } from './sample.ts'

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=='

describe.skipIf(!hasBrowser)('report.html', () => {
  let browser: Browser
  beforeAll(async () => void (browser = await chromium.launch({ executablePath: findBrowser() })))
  afterAll(() => browser.close())

  /** Offline. The test fails if the page logs an error or asks for anything. */
  async function open(output: string, options = {}) {
    const page = await browser.newPage({ offline: true, ...options })
    const troubles: string[] = []
    page.on('pageerror', (error) => troubles.push(error.message))
    page.on('console', (message) => troubles.push(message.text()))
    page.on('request', (request) => request.url().endsWith('report.html') || troubles.push(request.url()))
    onTestFinished(() => page.close().then(() => expect(troubles).toEqual([])))
    await page.goto(pathToFileURL(join(output, 'report.html')).href)
    return page
  }

  async function sample() {
    const { run, config } = project(folder({ '.env': 'SECRET=hunter2' }))
    const quiet = sighting({
      id: 'slow',
      severity: 'low',
      title: 'Slow',
      where: '.env:1',
      evidence: [{ source: 'file:../../../../.env', quote: 'x' }],
    })
    const [faulty, slow] = [
      seen({ reaches: [{ outcome: 'refused', step: 1, target: '/etc' }] }),
      room({ scenario: 'slow', sightings: [quiet] }),
    ]
    const noise = 'A line of no interest.\n'.repeat(100_000)
    await saveRoom(config.output, slow)
    await saveRoom(config.output, faulty, {
      steps: [ran('cat SKILL.md', SKILL), ran('greet', `${noise}error: unknown\n  option --style\n${noise}`)],
      observations: [{ source: 'screen:1', name: 'notice', action: 'read', text: 'Hello', picture: 'a.png' }],
      pageEvents: [{ screen: 'notice', type: 'click', target: '#send', atMs: 10 }],
    })
    writeFiles(join(config.output, faulty.dir), { 'a.png': Buffer.from(PIXEL, 'base64') })
    await run([seen()])
    await writeReports(config, await run([faulty, room(), slow, ...rooms(2, { arm: 'baseline' })]))
    return config.output
  }

  test('filters findings, and takes the keyboard from a quote to its step and the line to fix', async () => {
    const page = await open(await sample())
    const titles = () => page.locator('h3:visible').allTextContents()
    await expect.poll(titles).toEqual(['The skill names a flag the CLI lacks', 'Slow'])
    await page.getByLabel('severity').selectOption('low')
    await expect.poll(titles).toEqual(['Slow'])
    await page.getByLabel('severity').selectOption('')
    await page.getByRole('searchbox').fill('UNKNOWN option')
    await expect.poll(titles).toEqual(['The skill names a flag the CLI lacks'])

    for (let presses = 0; presses < 6; presses++) await page.keyboard.press('Tab')
    await page.keyboard.press('Enter')
    expect(await page.locator('mark').textContent()).toBe('unknown\n  option --style')
    expect(await page.locator(':focus').textContent()).toContain('2. Bash')
    const isInSight = (element: Element) => {
      const { x, y } = element.getClientRects()[0]
      return element.contains(document.elementFromPoint(x + 4, y + 4))
    }
    expect(await page.locator('mark').evaluate(isInSight)).toBe(true)
    expect(await page.locator('.source [aria-current]').evaluate(isInSight)).toBe(true)
    expect(await page.locator('.source [aria-current]').textContent()).toContain('greet --style formal')
    expect(await page.locator('img').evaluate((image: HTMLImageElement) => image.naturalWidth)).toBe(1)
    expect(await page.locator('ins').textContent()).toBe('+Dear Dana,\n')
    expect(await page.locator('main').innerText()).toMatch(/reach refused[^]*#send/)
    expect(await page.content()).not.toContain('hunter2')

    await page.goBack()
    await expect.poll(titles).toEqual(['The skill names a flag the CLI lacks'])
  })

  test('tells an unclear criterion from an unmet one in the list of rooms', async () => {
    const { run, config } = project(folder())
    const criteria = ['unmet', 'unclear'].map((result, n) => ({
      ref: `must-${n + 1}`,
      text: 'A',
      result,
      evidence: [],
    }))
    await writeReports(config, await run([room({ criteria })]))
    const page = await open(config.output)
    await page.getByRole('link', { name: 'Rooms' }).click()
    expect(await page.locator('tbody tr').innerText()).toContain('0 of 2, 1 unclear')
  })

  test('shows criteria and plots, follows the theme, and fits a phone', async () => {
    const page = await open(await sample(), { viewport: { width: 360, height: 700 }, colorScheme: 'dark' })
    const visit = async (link: string, sign: string) => {
      await page.getByRole('link', { name: link }).first().click()
      await page.locator(sign).first().waitFor()
      expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360)
    }
    await visit('Scenarios', '.cell')
    expect(await page.locator('tbody tr').first().innerText()).toMatch(/greet\s+1\/2\s+1 of 2 .*-50 points/)
    await visit('Greets Dana', '.source, .entry')
    await visit('Trends', 'svg')
    expect(await page.locator('svg').count()).toBe(3)
    expect(await page.locator('svg title').allTextContents()).toEqual(
      expect.arrayContaining(['r2: 1 low', 'r2: $0.50']),
    )
    await visit('Rooms', 'table')
    await visit('greet baseline', 'text=This room has no record here')
    await visit('Findings', 'article')
    const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor)
    expect(await background()).toBe('rgb(15, 18, 22)')
    await page.getByRole('button', { name: 'Theme' }).click()
    expect(await background()).toBe('rgb(246, 247, 249)')
  })

  test('shows hostile text as text', async () => {
    const page = await open((await hostileRun(folder())).config.output)
    expect(await page.locator('h3').first().textContent()).toContain(
      '</script><script>globalThis.ran = true</script> <!--',
    )
    await page.locator('.quote').first().click()
    expect(await page.locator('mark').first().textContent()).toContain('<img src=x')
    expect(await page.evaluate(() => ['ran' in globalThis, document.images.length])).toEqual([false, 0])
  })
})
