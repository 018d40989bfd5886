import { useEffect, useState } from 'preact/hooks'
import type { Findings } from '../../findings/published.ts'
import type { RoomDetail } from '../html-room.ts'

/** What the address says after its `#`, so that every view has a link and the back button works. */
export interface Route {
  page?: 'scenarios' | 'rooms' | 'trends'
  room?: string
  /** The id of the finding to show beside the room. */
  finding?: string
  source?: string
  quote?: string
}

export const report = readBlock<Findings>('findings') as Findings

export function readRoom(dir: string): RoomDetail | undefined {
  return readBlock(`room:${dir}`)
}

export function href(route: Route): string {
  return `#${new URLSearchParams(Object.entries(route).filter(([, value]) => value))}`
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash)
  useEffect(() => {
    const follow = (): void => setHash(location.hash)
    addEventListener('hashchange', follow)
    follow()
    return () => removeEventListener('hashchange', follow)
  }, [])
  return Object.fromEntries(new URLSearchParams(hash.slice(1)))
}

function readBlock<T>(name: string): T | undefined {
  const text = document.getElementById(encodeURIComponent(name))?.textContent
  return text ? (JSON.parse(text) as T) : undefined
}
