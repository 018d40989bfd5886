import { resolveConfig } from '../../src/config/resolve.ts'
import { loadScenario } from '../../src/scenario/load.ts'
import { folder } from '../support/folder.ts'

export function project(files: Record<string, string | Uint8Array>, options = {}) {
  return resolveConfig({ product: { docs: ['MANUAL.md'] }, ...options }, folder(files))
}

const load = (text: string | Uint8Array, files = {}, options = {}) =>
  loadScenario('scenarios/x.md', project({ 'scenarios/x.md': text, ...files }, options))

export async function accepted(...args: Parameters<typeof load>) {
  const file = await load(...args)
  if ('error' in file) throw file.error
  return file.scenario
}

export async function refusal(...args: Parameters<typeof load>) {
  const file = await load(...args)
  if (!('error' in file)) throw new Error('The scenario was accepted.')
  return file.error.message
}

export const scenarioText = (prompt: string, must = '- The greeting is saved in out.txt.') =>
  `## Prompt\n\n${prompt}\n\n## Must\n\n${must}\n`
