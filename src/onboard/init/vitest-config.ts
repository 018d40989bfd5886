import { existsSync } from 'node:fs'
import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { CONFIG_FILES } from '../../vitest/load-config.ts'
import { createFile, findFiles } from '../files.ts'
import { configWith, IMPORT_LINE, UNIT_PROJECT } from './config-text.ts'
import { insertCall } from './insert-call.ts'
import { literal } from './literal.ts'

export interface ExistingConfig {
  file: string
  text: string
}

export interface ConfigChange {
  file: string
  outcome: 'written' | 'added' | 'by-hand'
  /** What to add by hand. */
  lines?: string
}

export async function existingConfig(root: string, named?: string): Promise<ExistingConfig | undefined> {
  const file = (named ? [named] : CONFIG_FILES).find((name) => existsSync(join(root, name)))
  return file === undefined ? undefined : { file, text: await readFile(join(root, file), 'utf8') }
}

/** Gives the project a config that lists the call, and that runs the same unit tests as before. */
export async function addToConfig(
  root: string,
  call: string[],
  existing?: ExistingConfig,
  named?: string,
): Promise<ConfigChange> {
  // A Vite config that says nothing of tests stays as it is, so that a production build does not need us.
  if (existing && (named || existing.file.startsWith('vitest') || /\b(?:vi)?test\b/.test(existing.text))) {
    const edited = insertCall(existing.text, call)
    if (!edited) return { file: existing.file, outcome: 'by-hand', lines: linesToAdd(call) }
    await writeFile(join(root, existing.file), edited)
    return { file: existing.file, outcome: 'added' }
  }
  const hasTests = (await findFiles(root, ['**/*.{test,spec}.?(c|m)[jt]s?(x)'])).length > 0
  const others = existing ? [literal(`./${existing.file}`)] : hasTests ? [UNIT_PROJECT] : []
  const file = named ?? `vitest.config.${existsSync(join(root, 'tsconfig.json')) ? 'mts' : 'mjs'}`
  await createFile(join(root, file), configWith(call, others))
  return { file, outcome: 'written' }
}

function linesToAdd(call: string[]): string {
  const own = [UNIT_PROJECT + ', // only if there was no list of projects: it keeps your tests running', ...call]
  return [IMPORT_LINE, '', '// Under test.projects:', ...own].join('\n')
}
