import { cp, lstat, mkdtemp, realpath } from 'node:fs/promises'
import { basename, join } from 'node:path'
import type { BrowserContext, Page } from 'playwright-core'
import type { WebSocket } from 'ws'
import { isInside } from '../../base/paths.ts'
import { localPort, spellings } from '../../base/loopback.ts'
import type { Origin } from '../origin.ts'
import type { Setting } from '../screen.ts'
import type { Message } from './devtools.ts'
import { Gate } from './gate.ts'
import type { RunningBrowser } from './launch.ts'
import { Listener } from './listener.ts'
import { NotAllowed, type Refused } from './refusals.ts'

/** One room's context in the shared browser. It reaches the room's origin and `product.network`, and nothing else. */
export interface Tabs {
  context: BrowserContext
  listener: Listener
  newPage(): Promise<Page>
  /** Serves a product that speaks the Chrome DevTools Protocol, until its socket closes. It comes paused. */
  attach(socket: WebSocket): Promise<void>
}

export async function openTabs(
  browser: RunningBrowser,
  { origin, refused }: { origin: Origin; refused: Refused },
  setting: Setting,
): Promise<Tabs> {
  const hosts = setting.config.product.network
    .map(setting.fill)
    .flatMap((host) => (localPort(host) ? spellings(host) : host))
  const proxy = { server: `http://${origin.host}`, bypass: ['<-loopback>', origin.host, ...hosts].join(',') }
  const context = await browser.playwright.newContext({ proxy, acceptDownloads: false, viewport: null })
  setting.cleanup.add('close the tabs', () => context.close())
  // Many rooms share the machine. The stage has a time limit of its own.
  context.setDefaultTimeout(0)
  // A dialog is the product's to answer. Without a listener, Playwright would dismiss it.
  context.on('dialog', () => {})
  // A tab takes a process, so the one that tells the context's id goes to whoever first needs one.
  let spare: Page | undefined = await context.newPage()
  const [contextId, own] = await Promise.all([contextIdOf(spare), browser.devtools.connect()])
  setting.cleanup.add('stop listening to the tabs', own.close)
  const listener = new Listener(own, origin)
  await listener.admit(contextId)
  await listener.catchUp()
  const share = {
    contextId,
    listener,
    refused,
    network: { proxyServer: proxy.server, proxyBypassList: proxy.bypass },
    upload: (path: string) => copyForUpload(path, setting.folders),
  }
  return {
    context,
    listener,
    async newPage() {
      const page = spare
      spare = undefined
      return page ?? context.newPage()
    },
    async attach(socket) {
      spare = undefined
      const channel = await browser.devtools.connect()
      if (socket.readyState !== socket.OPEN) return channel.close()
      const gate = new Gate(channel, share, (message) => socket.send(JSON.stringify(message)))
      channel.onclose = () => socket.close()
      socket.on('close', channel.close).on('message', (data) => {
        try {
          gate.command(JSON.parse(String(data)) as Message)
        } catch {
          socket.close(1007, 'expected a JSON command')
        }
      })
      socket.resume()
    },
  }
}

// Playwright does not tell a context's id, but a tab in it does.
async function contextIdOf(page: Page): Promise<string> {
  const session = await page.context().newCDPSession(page)
  const { targetInfo } = await session.send('Target.getTargetInfo')
  await session.detach()
  return String(targetInfo.browserContextId)
}

// The browser reads the file later, by when the room could have put a link in its place.
async function copyForUpload(path: string, { work, home, scratch }: Setting['folders']): Promise<string> {
  const real = await realpath(path).catch(() => '/')
  const isFile = (await lstat(real)).isFile()
  if (isFile && [work, home].some((folder) => isInside(real, folder))) {
    const copy = join(await mkdtemp(join(scratch, 'upload-')), basename(path))
    await cp(real, copy)
    if ((await lstat(copy)).isFile()) return copy
  }
  const message = `${path} is not a file in the working folder or the home folder.`
  throw isFile ? new NotAllowed('an upload from another folder', message) : new Error(message)
}
