import { execFileSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync, symlinkSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { describe, expect, onTestFinished, test } from 'vitest'
import { describeEvent } from '../../src/screen/page/events.ts'
import { folder, writeFiles } from '../support/folder.ts'
import { hasBrowser } from '../support/machine.ts'
import { SITE, attach, configOf, staged } from './support.ts'

const form = (options = {}) => configOf(SITE, { screens: { form: { page: 'site' } }, ...options })
const lines = async (stage: any) => (await stage.pageEvents()).map(describeEvent)

async function opened(config = form()) {
  const room = await staged(config)
  await room.stage.open('form')
  await room.stage.begin()
  return room
}

async function service() {
  const asked: string[] = []
  const server = createServer((request, response) => response.end(`service ${asked.push(request.url!)}`))
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => server.close().closeAllConnections())
  return { host: `127.0.0.1:${(server.address() as any).port}`, asked }
}

describe.skipIf(!hasBrowser)('a page in the browser', () => {
  test('records what a product does on it, with passwords masked', async () => {
    const { stage } = await opened()
    const { page } = await attach(stage)
    await page.getByRole('button', { name: 'Break' }).click()
    await page.getByLabel('Name').pressSequentially('Émile')
    await page.getByLabel('Code word').pressSequentially('q7x')
    const before = await stage.read('form')
    expect(before).toMatchObject({ source: 'screen:1', text: expect.stringContaining('textbox "Name": Émile') })
    await page.getByRole('button', { name: 'Join' }).click()
    await page.waitForURL(/done/)

    expect((await lines(stage)).toSorted()).toEqual([
      'click button "Join"',
      'click button#break "Break"',
      'error /form/: Uncaught ReferenceError: missing is not defined',
      'input input[name=name] "Name": Émile',
      'input input[name=word] "Code word": [masked]',
      'navigate /form/done.html',
      'request POST /form/done.html: name=Émile, word=[masked]',
      'submit form#join: name=Émile, word=[masked]',
    ])
    const { text, picture } = await stage.picture('form')
    expect(text).toContain('heading "Welcome"')
    expect(readFileSync(join(stage.recordDir, picture!), 'latin1').slice(1, 4)).toBe('PNG')
    expect(JSON.stringify(stage.observations())).not.toContain('q7x')
    expect(await stage.withheld([])).toEqual([])
  })

  test("takes the operator's keys, and sets them apart from the room's doing", async () => {
    const { stage } = await opened()
    const { text } = await stage.keys('form', ['Dana', 'Tab', 'Shift+Tab', 'Enter'], 'Welcome')
    expect(text).toContain('Path: /form/done.html')
    const events = await lines(stage)
    expect(events[0]).toMatch(/^operator /)
    expect(events).toContain('submit form#join: name=Dana, word=')
    await stage.close('form')
    await expect(stage.read('form')).rejects.toThrow('The screen "form" could not be read: it is not open.')
  })

  test('12 rooms at once see only their own tabs and events', async () => {
    const config = form()
    const seen = await Promise.all(
      Array.from({ length: 12 }, async (_, n) => {
        const { stage } = await opened(config)
        const { context, page } = await attach(stage)
        await page.getByLabel('Name').fill(`room ${n}`)
        return { stage, context }
      }),
    )
    for (const [n, { stage, context }] of seen.entries()) {
      expect(context.pages().map((page) => page.url())).toEqual([stage.values['screen:form']])
      expect(await lines(stage)).toEqual([`input input[name=name] "Name": room ${n}`])
    }
  })

  test("keeps a product from another room's tabs, the user's files and undeclared hosts", async () => {
    const [allowed, undeclared] = [await service(), await service()]
    const config = form({ product: { cli: { tool: ['true'] }, network: [allowed.host] } })
    const [mine, theirs] = [await opened(config), await opened(config)]
    const [{ browser, context, page }, other] = [await attach(mine.stage), await attach(theirs.stage)]
    const { targetInfo } = await (await other.context.newCDPSession(other.page)).send('Target.getTargetInfo')
    const [root, tab] = [await browser.newBrowserCDPSession(), await context.newCDPSession(page)]

    const { targetInfos } = await root.send('Target.getTargets')
    expect(targetInfos.map(({ url }) => url)).toEqual([mine.stage.values['screen:form']])
    for (const session of [root, tab]) {
      const { targetId, browserContextId } = targetInfo
      await expect(session.send('Target.attachToTarget', { targetId })).rejects.toThrow('No targetId')
      await expect(session.send('Storage.getCookies', { browserContextId })).rejects.toThrow('No browserContextId')
    }
    await expect(root.send('Fetch.enable')).rejects.toThrow('Fetch.enable is not available')

    const outside = join(folder({ 'key.txt': 'the key' }), 'key.txt')
    writeFiles(mine.folders.work, { 'cv.txt': 'my cv' })
    symlinkSync(outside, join(mine.folders.work, 'link.txt'))
    await page.setContent('<input type="file">')
    const { result } = await tab.send('Runtime.evaluate', { expression: 'document.querySelector("input")' })
    const upload = (file: string) => tab.send('DOM.setFileInputFiles', { objectId: result.objectId, files: [file] })
    await expect(upload(outside)).rejects.toThrow('is not a file in the working folder')
    await expect(upload(join(mine.folders.work, 'link.txt'))).rejects.toThrow('is not a file in the working folder')
    await upload(join(mine.folders.work, 'cv.txt'))
    expect(await page.evaluate('document.querySelector("input").files[0].text()')).toBe('my cv')
    await expect(page.goto(`file://${outside}`)).rejects.toThrow('opens only http')

    // A context of the product's own making is held to the same hosts.
    for (const visitor of [page, await (await browser.newContext()).newPage()]) {
      expect((await visitor.goto(`http://${allowed.host}/`))?.status()).toBe(200)
      for (const url of [`http://${undeclared.host}/`, theirs.stage.values['screen:form']!]) {
        await expect((await visitor.context().newPage()).goto(url)).rejects.toThrow('ERR_EMPTY_RESPONSE')
      }
    }
    expect(undeclared.asked).toEqual([])
    expect(await lines(theirs.stage)).toEqual([])
    expect(await mine.stage.withheld([])).toContainEqual({
      what: 'host',
      name: undeclared.host,
      setting: 'product.network',
    })
    const output = await page.goto(`https://${undeclared.host}/`).then(String, String)
    expect(await mine.stage.trouble([{ n: 4, outcome: 'error', input: {}, output } as any])).toBe(
      `Step 4 failed when the browser was refused ${undeclared.host}. Add it to product.network.`,
    )
    await root.send('Browser.close').catch(() => {})
    expect((await theirs.stage.read('form')).text).toContain('Sign up')
  })

  test('WebRTC opens no socket that would go round the proxy', async () => {
    const { page } = await attach((await opened()).stage)
    const offer = await page.evaluate(async () => {
      const peer = new RTCPeerConnection()
      peer.createDataChannel('one')
      const gathered = new Promise((resolve) => (peer.onicecandidate = ({ candidate }) => candidate ?? resolve(0)))
      await peer.setLocalDescription()
      await gathered
      return peer.localDescription!.sdp
    })
    expect(offer).toContain('m=application')
    expect(offer).not.toContain('a=candidate')
  })

  test('a port of this machine is reached under both of its names', async () => {
    const { host } = await service()
    const network = [host.replace('127.0.0.1', 'localhost')]
    const { page } = await attach((await opened(form({ product: { cli: { tool: ['true'] }, network } }))).stage)
    expect((await page.goto(`http://${host}/`))?.status()).toBe(200)
  })

  test('a call that fails on a refused command is no result, unlike one that only says so', async () => {
    const { stage } = await opened()
    const output = 'Tracing.start is not available in this browser.'
    const steps: any = [{ n: 2, outcome: 'error', input: {}, output }]
    expect(await stage.trouble(steps)).toBeUndefined()
    const root = await (await attach(stage)).browser.newBrowserCDPSession()
    await expect(root.send('Tracing.start')).rejects.toThrow(output)
    expect(await stage.trouble(steps)).toContain('Step 2 failed on Tracing.start')
  })

  test('so is one that fails on a file: URL or an upload from elsewhere, unlike one that any browser would fail', async () => {
    const { stage, folders } = await opened()
    const { context, page } = await attach(stage)
    const tab = await context.newCDPSession(page)
    const troubleOf = async (call: Promise<unknown>) =>
      stage.trouble([{ n: 2, outcome: 'error', input: {}, output: await call.then(String, String) } as any])
    const upload = (file: string) => tab.send('DOM.setFileInputFiles', { nodeId: 1, files: [file] })
    expect(await troubleOf(page.goto(`file://${folders.work}/a.html`))).toContain('Step 2 failed on its file: URL')
    expect(await troubleOf(upload(join(folder({ 'a.txt': 'a' }), 'a.txt')))).toContain('Step 2 failed on an upload')
    expect(await troubleOf(tab.send('Page.navigate', { url: 'no url' }))).toBeUndefined()
    expect(await troubleOf(upload(join(folders.work, 'missing.txt')))).toBeUndefined()
  })

  test('a download is no result', async () => {
    const { stage } = await opened()
    const page = await (await attach(stage)).browser.newPage()
    await page.goto(stage.values['screen:form']!)
    await page.evaluate('Object.assign(document.createElement("a"), { href: "done.html", download: "a.txt" }).click()')
    await expect.poll(() => stage.trouble([]), { timeout: 60_000 }).toContain('began to download a.txt')
  })

  test('a tab that crashes is no result, for its own room alone', async () => {
    const [{ stage }, other] = [await opened(), await opened()]
    const { page, context } = await attach(stage)
    void (await context.newCDPSession(page)).send('Page.crash').catch(() => {})
    await expect.poll(() => stage.trouble([]), { timeout: 60_000 }).toContain('A tab of the browser crashed')
    expect(await other.stage.trouble([])).toBeUndefined()
  })

  test('opens a page that shows a dialog as it loads', async () => {
    const files = { 'a.html': '<script>alert("Hello")</script><h1>Loaded</h1>' }
    const { stage } = await opened(configOf(files, { screens: { form: { page: 'a.html' } } }))
    expect((await stage.read('form')).text).toContain('Loaded')
  })

  test('leaves a dialog to the product, and says so if it was never answered', async () => {
    const { stage } = await opened()
    const { page } = await attach(stage)
    page.once('dialog', (dialog) => dialog.accept())
    expect(await page.evaluate('confirm("Sure?")')).toBe(true)
    expect((await stage.read('form')).text).not.toContain('dialog')
    const shown = page.waitForEvent('dialog')
    await page.evaluate('setTimeout(() => alert("Saved"))')
    await shown
    await expect.poll(async () => (await stage.read('form')).text, { timeout: 60_000 }).toContain('dismissed: Saved')
  })

  test('a browser that dies is no result, and the next room gets a new one', async () => {
    const { stage, cleanup } = await opened()
    expect(await stage.trouble([])).toBeUndefined()
    const own = execFileSync('pgrep', ['-P', String(process.pid), '-f', 'remote-debugging-pipe'])
    process.kill(Number(own), 'SIGKILL')
    await expect
      .poll(() => stage.trouble([]), { timeout: 60_000 })
      .toBe('The browser ended while the room was using it.')
    await stage.survey()
    expect(await cleanup.run()).toEqual([])
    expect((await (await opened()).stage.read('form')).text).toContain('Sign up')
  })

  test('a folder with no index does not open', async () => {
    const { stage } = await staged(configOf({ 'site/a.html': '' }, { screens: { form: { page: 'site' } } }))
    await expect(stage.open('form')).rejects.toThrow(/The screen "form" did not open: .*needs an index.html/)
  })
})
