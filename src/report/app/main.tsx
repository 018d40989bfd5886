import { render, type VNode } from 'preact'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { SCRIPTED_NOTICE, headline, roomsLine } from '../words.ts'
import { href, report, useRoute, type Route } from './data.ts'
import { FindingsPage } from './findings.tsx'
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
        <ThemeButton />
      </header>
      <main ref={main} tabIndex={-1}>
        {report.scripted && <p class="notice">{SCRIPTED_NOTICE}</p>}
        {route.room ? (
          <RoomPage dir={route.room} route={route} />
        ) : (
          <>
            <h1>{headline(report)}</h1>
            <p class="quiet">
              {roomsLine(report)} · {new Date(report.startedAt).toLocaleString()}
            </p>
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

function ThemeButton(): VNode {
  const [dark, setDark] = useState(matchMedia('(prefers-color-scheme: dark)').matches)
  const flip = (): void => {
    document.documentElement.style.colorScheme = dark ? 'light' : 'dark'
    setDark(!dark)
  }
  return (
    <button type="button" onClick={flip}>
      {dark ? 'Light' : 'Dark'}
    </button>
  )
}

render(<App />, document.getElementById('app') as HTMLElement)
