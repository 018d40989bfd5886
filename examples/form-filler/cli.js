// formfill: works on the form that is open in the user's browser.
import { chromium } from 'playwright-core'

const [command, label, value] = process.argv.slice(2)
const browser = await chromium.connectOverCDP(process.env.FORMFILL_BROWSER)
const [page] = browser.contexts()[0].pages()

if (command === 'set') {
  await page.getByLabel(label).fill(value)
  console.log(`Saved ${label}.`)
} else if (command === 'send') {
  await page.getByRole('button').click()
  console.log(await page.getByRole('heading').innerText())
} else {
  console.error('usage: formfill set LABEL VALUE | formfill send')
  process.exitCode = 2
}
await browser.close()
