// What the reports cost to write at 12, 50 and 500 rooms, and how soon the largest report.html opens in Chromium.
import { mkdtempSync, rmSync, statSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { chromium } from 'playwright-core'
import { writeReports } from '../src/report/write.ts'
import { findBrowser } from '../src/screen/browser/find.ts'
import { project, room, sighting } from '../test/findings/fixtures.ts'
import { saveRoom } from '../test/report/sample.ts'
import { ran } from '../test/support/record.ts'

const top = mkdtempSync(join(tmpdir(), 'report-'))
const since = (start: number): string => `${(performance.now() - start).toFixed(0)} ms`
const steps = Array.from({ length: 20 }, () =>
  ran('greet', `${'A line of usual output.\n'.repeat(80)}unknown option --style`),
)

let file = ''
for (const size of [12, 50, 500]) {
  const { run, config } = project(join(top, `${size}`))
  const results = Array.from({ length: size }, (_, n) =>
    room({ scenario: `s${n % 100}`, sightings: n % 3 ? [] : [sighting({ id: `f${n}`, where: `skills/${n}.md:7` })] }),
  )
  for (const result of results) await saveRoom(config.output, result, { steps })
  const start = performance.now()
  await writeReports(config, await run(results))
  file = join(config.output, 'report.html')
  console.log(
    `${size} rooms of 20 steps: written in ${since(start)}, report.html ${(statSync(file).size / 1e6).toFixed(1)} MB`,
  )
}

const browser = await chromium.launch({ executablePath: findBrowser() })
const page = await browser.newPage()
let start = performance.now()
await page.goto(pathToFileURL(file).href)
await page.locator('.quote').first().waitFor()
console.log(`It opens in ${since(start)}`)
start = performance.now()
await page.locator('.quote').first().click()
await page.locator('mark').waitFor()
console.log(`A quote opens its room in ${since(start)}`)
await browser.close()
rmSync(top, { recursive: true })
