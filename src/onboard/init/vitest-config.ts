import { existsSync } from 'node:fs'
import { readFile, writeFile } from 'node:fs/promises'
import { join } from 'node:path'
import { builders, parseModule, type ASTNode } from 'magicast'
import { CONFIG_FILES } from '../../vitest/load-config.ts'
import { createFile, findFiles } from '../files.ts'
import { configWith, IMPORT_LINE } from './config-text.ts'
import { literal } from './literal.ts'

const UNIT_PROJECT = "{ extends: true, test: { name: 'unit' } }"
const PLACEHOLDER = 'QUALITY_LOOP_CALL'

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
    const edited = withCall(existing.text, call)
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

/** Nothing, unless the config is a plain object that leaves no doubt where its projects are. */
function withCall(text: string, call: string[]): string | undefined {
  try {
    const module = parseModule(text)
    const exported = module.exports.default
    const config =
      exported.$type === 'function-call' && exported.$callee === 'defineConfig' ? exported.$args[0] : exported
    if (!isPlain(config.$ast)) return undefined
    config.test ??= {}
    const { test } = config
    if (!isPlain(test.$ast) || test.workspace || config.root || test.root) return undefined
    // A project that extends the root would run the root's global set-up a second time.
    if (!test.projects && test.globalSetup) return undefined
    test.projects ??= [builders.raw(test.name ? '{ extends: true }' : UNIT_PROJECT)]
    if (test.projects.$type !== 'array') return undefined
    test.projects.$ast.elements.push(builders.raw(PLACEHOLDER).$ast)
    module.imports.$prepend({ from: 'quality-loop', imported: 'qualityLoop' })
    const { code } = module.generate({ lineTerminator: text.includes('\r\n') ? '\r\n' : '\n' } as object)
    // The call goes in as text, since its comments matter.
    return code.replace(
      new RegExp(`^([ \\t]*)(.*)${PLACEHOLDER}`, 'm'),
      (_line, indent: string, before: string) =>
        `${indent}${before}${call.join(`${text.includes('\r\n') ? '\r\n' : '\n'}${indent}`)}`,
    )
  } catch {
    // magicast throws on syntax that it cannot follow.
    return undefined
  }
}

function isPlain(node: ASTNode): boolean {
  return node.type === 'ObjectExpression' && node.properties.every(({ type }) => type !== 'SpreadElement')
}
