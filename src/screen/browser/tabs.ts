import { cp, lstat, mkdtemp, realpath } from 'node:fs/promises'
import { basename, join } from 'node:path'
import type { BrowserContext, Page } from 'playwright-core'
import type { WebSocket } from 'ws'
import { isInside } from '../../base/paths.ts'
import type { Origin } from '../origin.ts'
import type { Setting } from '../screen.ts'
import type { Message } from './devtools.ts'
import { Gate } from './gate.ts'
import type { RunningBrowser } from './launch.ts'

/** One room's context in the shared browser. It reaches the room's origin and `product.network`, and nothing else. */
export interface Tabs {
  context: BrowserContext
  /** Serves a product that speaks the Chrome DevTools Protocol, until its socket closes. It comes paused. */
  attach(socket: WebSocket): Promise<void>
}

export async function openTabs(browser: RunningBrowser, origin: Origin, setting: Setting): Promise<Tabs> {
  const proxy = {
    server: `http://${origin.host}`,
    bypass: ['<-loopback>', origin.host, ...setting.config.product.network.map(setting.fill)].join(','),
  }
  const context = await browser.playwright.newContext({ proxy, acceptDownloads: false, viewport: null })
  setting.cleanup.add('close the tabs', () => context.close())
  // Many rooms share the machine. The stage has a time limit of its own.
  context.setDefaultTimeout(0)
  // A dialog is the product's to answer. Without a listener, Playwright would dismiss it.
  context.on('dialog', () => {})
  await context.addCookies([{ ...origin.pass, url: `http://${origin.host}/`, httpOnly: true }])
  let contextId: Promise<string> | undefined
  return {
    context,
    async attach(socket) {
      const share = {
        contextId: await (contextId ??= contextIdOf(context)),
        network: { proxyServer: proxy.server, proxyBypassList: proxy.bypass },
        upload: (path: string) => copyForUpload(path, setting.folders),
      }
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
async function contextIdOf(context: BrowserContext): Promise<string> {
  const page: Page = context.pages()[0] ?? (await context.newPage())
  const session = await context.newCDPSession(page)
  const { targetInfo } = await session.send('Target.getTargetInfo')
  await session.detach()
  return String(targetInfo.browserContextId)
}

// The browser reads the file later, by when the room could have put a link in its place.
async function copyForUpload(path: string, { work, home, scratch }: Setting['folders']): Promise<string> {
  const real = await realpath(path).catch(() => '/')
  if ([work, home].some((folder) => isInside(real, folder)) && (await lstat(real)).isFile()) {
    const copy = join(await mkdtemp(join(scratch, 'upload-')), basename(path))
    await cp(real, copy)
    if ((await lstat(copy)).isFile()) return copy
  }
  throw new Error(`${path} is not a file in the working folder or the home folder.`)
}
