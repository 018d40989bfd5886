import { render, type VNode } from 'preact'
import { useLayoutEffect, useRef } from 'preact/hooks'
import { SCRIPTED_NOTICE, headline, roomsLine } from '../words.ts'
import { href, report, useRoute, type Route } from './data.ts'
import { FindingsPage } from './findings.tsx'
import { Badge } from './parts.tsx'
import { RoomPage } from './room.tsx'
import { RoomsPage, ScenariosPage } from './tables.tsx'
import { TrendsPage } from './trends.tsx'

const TABS: [Route['page'], string][] = [
  [undefined, 'Findings'],
  ['scenarios', 'Scenarios'],
  ['rooms', 'Rooms'],
  ['trends', 'Trends'],
]

function App(): VNode {
  const route = useRoute()
  const page = route.room ? 'rooms' : route.page
  const main = useRef<HTMLElement>(null)
  // Takes the eye and the keyboard to the evidence that was asked for, or else to the top of the new page.
  useLayoutEffect(() => {
    const target = document.querySelector<HTMLElement>('[data-target]')
    if (route.room) (target ?? main.current)?.focus({ preventScroll: true })
    if (target) (target.parentElement?.querySelector('mark') ?? target).scrollIntoView({ block: 'center' })
    else scrollTo(0, 0)
  }, [href(route)])
  return (
    <>
      <header>
        <strong>quality-loop</strong>
        <nav aria-label="Report">
          {TABS.map(([tab, name]) => (
            <a href={href({ page: tab })} aria-current={tab === page ? 'page' : undefined}>
              {name}
            </a>
          ))}
        </nav>
        {report.scripted && <Badge word="scripted model" tone="medium" />}
        <button type="button" onClick={flipTheme}>
          Theme
        </button>
      </header>
      <main ref={main} tabIndex={-1}>
        {route.room ? (
          <RoomPage dir={route.room} route={route} />
        ) : (
          <>
            <h1>{headline(report)}</h1>
            <p class="quiet">
              {roomsLine(report)} · {new Date(report.startedAt).toLocaleString()}
            </p>
            {report.scripted && <p class="notice">{SCRIPTED_NOTICE}</p>}
          </>
        )}
        {/* Hidden and not removed, so that its filters are as they were on coming back. */}
        <div hidden={page !== undefined}>
          <FindingsPage />
        </div>
        {route.page === 'scenarios' && <ScenariosPage />}
        {route.page === 'rooms' && <RoomsPage />}
        {route.page === 'trends' && <TrendsPage />}
      </main>
    </>
  )
}

function flipTheme(): void {
  const { style } = document.documentElement
  const dark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches
  style.colorScheme = dark ? 'light' : 'dark'
}

render(<App />, document.getElementById('app') as HTMLElement)
