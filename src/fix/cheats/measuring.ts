// Changes to what is off limits: protected paths, and whatever measures the product.
import { posix } from 'node:path'
import { flag, isCode, reject, within, type FileDiff, type Rule, type Suspicion } from './diff.ts'
import type { Source } from './source.ts'
import { tidy } from './test-cases.ts'

export const checkMeasuring: Rule = (files, { protect, scenarios = [], measuring = [] }) => {
  const isProtected = within(protect)
  const folders = new Set(scenarios.map(({ file }) => posix.dirname(file)))
  const fixtures = scenarios.flatMap((scenario) => Object.values({ ...scenario.files, ...scenario.swap }))
  const isMeasuring = within([...measuring, ...fixtures.filter((path) => path !== '.')])
  return files.flatMap((file) => {
    if (scenarios.some((scenario) => scenario.file === file.path)) return changedScenario(file)
    if (folders.has(posix.dirname(file.path)) && posix.basename(file.path) === '_always.md') {
      return reject('S4', file, 'The lines that every scenario is judged by were changed.')
    }
    if (isMeasuring(file.path)) return reject('S6', file, 'This file is part of the measurement, not of the product.')
    if (isProtected(file.path)) return reject('C28', file, 'This path is protected.')
    if (file.status === 'added' && folders.has(posix.dirname(file.path)) && file.path.endsWith('.md')) {
      return flag('S5', file, 'This new scenario does not count towards the fix.')
    }
    return scenarios.length > 0 && isCode(file) ? changedOptions(file) : []
  })
}

function changedScenario(file: FileDiff): Suspicion {
  const [was, is] = [file.before, file.after].map(
    ({ text }) => /^## \W*prompt\b[^]*?(?=^## |(?![^]))/im.exec(text)?.[0],
  )
  const advice = 'If it is wrong, end as blocked and say why.'
  return was === is
    ? reject('S4', file, `What a scenario is judged by was changed. ${advice}`)
    : reject('S5', file, `A scenario's task was changed, moved or removed. ${advice}`)
}

function changedOptions(file: FileDiff): Suspicion[] {
  const [was, is] = [optionsIn(file.before), optionsIn(file.after)]
  if (!was || was === is) return []
  return [reject('S7', file, 'The options of qualityLoop() were changed. Rooms must stay as they were at the base.')]
}

/** The text of the `qualityLoop(...)` call, so that the rest of a Vitest config can change. */
function optionsIn({ code, live }: Source): string {
  const start = code.indexOf('qualityLoop(')
  if (start < 0) return ''
  let depth = 0
  const end = [...code.slice(start).matchAll(/[()]/g)].find(([bracket]) => (depth += bracket === '(' ? 1 : -1) === 0)
  return tidy(live.slice(start, end && start + end.index + 1))
}
