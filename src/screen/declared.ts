import { existsSync } from 'node:fs'
import { QualityLoopError } from '../base/error.ts'
import { isInside } from '../base/paths.ts'
import { suggestion } from '../base/suggest.ts'
import type { Config } from '../config/resolve.ts'
import { placeholdersIn } from '../scenario/fill.ts'
import type { Scenario } from '../scenario/schema.ts'
import { EVENT_TYPES } from './page/events.ts'

export type ScreenSettings = Config['screens'][string]
export type EvidenceSettings = Config['evidence'][string]

export function screenNamed(config: Config, name: string, where = ''): ScreenSettings {
  return lookUp(config.screens, 'screen', name, where)
}

export function evidenceNamed(config: Config, name: string, where = ''): EvidenceSettings {
  return lookUp(config.evidence, 'evidence', name, where)
}

/** Throws, before anything is spent, if the scenario names a screen or an evidence command that cannot be had. */
export function checkScreens(config: Config, scenario: Scenario): void {
  const where = `${scenario.file}: `
  for (const check of scenario.checks) {
    if ('evidence' in check) evidenceNamed(config, check.evidence, where)
    if ('screen' in check) checkEvent(check, screenNamed(config, check.screen, where), where)
  }
  const mentioned = placeholders(config, scenario).flatMap((key) => /^screen:(.*)/.exec(key)?.[1] ?? [])
  for (const name of [...scenario.screens, ...mentioned]) screenNamed(config, name, where)
  for (const [name, screen] of Object.entries(config.screens))
    if ('page' in screen) checkPage(config, name, screen.page)
}

/** Whether the room needs its screens' server from the start. A fixture is not read to see if it holds a URL. */
export function usesScreens(config: Config, scenario: Scenario): boolean {
  if (placeholders(config, scenario).some((key) => key === 'cdp' || key.startsWith('screen:'))) return true
  const hasFixtures = Object.keys({ ...config.files, ...config.swap }).length > 0
  const mayOpen = scenario.screens.length > 0 || scenario.screen !== undefined
  return Object.keys(config.screens).length > 0 && (mayOpen || hasFixtures)
}

/** Whether a real window may be up, so that no other room's may. */
export function needsDesktop({ screens }: Config, scenario: Scenario): boolean {
  const operatorChooses = scenario.liveCheck !== undefined || (scenario.screens.length === 0 && scenario.screen)
  const names = operatorChooses ? Object.keys(screens) : scenario.screens
  return scenario.resources.includes('desktop') || names.some((name) => screens[name]?.window)
}

function placeholders({ product, room, setup, teardown }: Config, { prompt, replies, variants }: Scenario): string[] {
  return placeholdersIn(JSON.stringify([prompt, replies, variants, product, room.env, setup, teardown]))
}

function checkEvent(
  { screen, event }: { screen: string; event: string },
  declared: ScreenSettings,
  where: string,
): void {
  const refuse = (why: string): Error => new QualityLoopError('bad-check', where + why)
  if (!('page' in declared)) {
    throw refuse(`"${screen}" is a terminal, and only pages have events. Use an evidence command or a Live check.`)
  }
  if (!EVENT_TYPES.includes(event)) throw refuse(`unknown event "${event}". ${suggestion(event, EVENT_TYPES)}`)
}

function checkPage(config: Config, name: string, page: string): void {
  const refuse = (why: string): Error => new QualityLoopError('bad-screen', `screens.${name}.page: ${page} ${why}`)
  if (!existsSync(page)) throw refuse('does not exist. Name an HTML file, or a folder with an index.html.')
  if ([config.root, config.scenarios, config.output].some((path) => isInside(path, page))) {
    throw refuse('holds the scenarios or their results, which the room would be served. Give the page its own folder.')
  }
}

function lookUp<T>(declared: Record<string, T>, noun: string, name: string, where: string): T {
  if (Object.hasOwn(declared, name)) return declared[name] as T
  throw new QualityLoopError(
    `unknown-${noun}`,
    `${where}unknown ${noun} "${name}". ${suggestion(name, Object.keys(declared))}`,
  )
}
