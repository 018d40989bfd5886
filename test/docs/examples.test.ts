// Every example in the manual is tried for real. One that is meant to be wrong is fenced as `text`.
import { existsSync, readFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { transformSync } from 'esbuild'
import type { Nodes } from 'mdast'
import { toString } from 'mdast-util-to-string'
import remarkParse from 'remark-parse'
import { parse as parseShell } from 'shell-quote'
import { globSync } from 'tinyglobby'
import { unified } from 'unified'
import { describe, expect, test } from 'vitest'
import { resolveConfig } from '../../src/config/resolve.ts'
import { optionsSchema } from '../../src/config/schema.ts'
import { parseAlways } from '../../src/scenario/always.ts'
import { parseScenario } from '../../src/scenario/parse.ts'
import * as scripted from '../../src/scripted/index.ts'
import { checkout } from '../support/project.ts'
import { idleProgram } from './program.ts'

const PAGES = ['*.md', 'docs/*.md', 'examples/*/README.md', 'assets/skill/**/*.md']
const product = { skills: ['skill'] }

const flatten = (node: Nodes): Nodes[] => [node, ...('children' in node ? node.children.flatMap(flatten) : [])]
const nodesOf = (path: string) => flatten(unified().use(remarkParse).parse(readFileSync(path, 'utf8')))

/** Runs a whole config, or some of its settings, and gives the options of each `qualityLoop()` call. */
function optionsIn(example: string): object[] {
  const [, key] = /^(?:\s*\/\/.*\n)*\s*(\w+):/.exec(example) ?? []
  const isProducts = key !== undefined && !(key in optionsSchema.shape)
  const settings = isProducts ? `{ product: { ...product, ${example}\n} }` : `{ product, ${example}\n}`
  const { code } = transformSync(key ? `qualityLoop(${settings})` : example, { loader: 'ts', format: 'cjs' })
  const calls: object[] = []
  const known = { ...scripted, product, defineConfig: Object, qualityLoop: (options: object) => calls.push(options) }
  // The reader's own modules stand in as functions, which serve as scripts.
  const require = (name: string) => (name.startsWith('.') ? { script: () => '' } : known)
  new Function('require', 'module', ...Object.keys(known), code)(require, {}, ...Object.values(known))
  return calls
}

/** The config declares whichever screens and evidence the scenario names. */
function loadScenario(text: string) {
  const names = [...text.matchAll(/"(\w[\w.-]*)"/g)].map(([, name]) => name)
  const each = (value: object) => Object.fromEntries(names.map((name) => [name, value]))
  const config = resolveConfig(
    { product, screens: each({ page: 'p.html' }), evidence: each({ command: ['true'] }) },
    checkout,
  )
  return parseScenario({ file: 'scenarios/example.md', line: 1, text }, { items: [], notes: [] }, config)
}

/** The arguments of each `quality-loop` command in some shell text. */
function commandsIn(text: string): string[][] {
  const calls = text.replace(/\\\n/g, ' ').matchAll(/(?:^\$? ?|npx |&& |\| )quality-loop (.+)/gm)
  return [...calls].map(([, rest]) => {
    const words = parseShell(rest, (name) => name)
    const end = words.findIndex((word) => typeof word !== 'string')
    return words.slice(0, end < 0 ? undefined : end) as string[]
  })
}

const slug = (node: Nodes) =>
  toString(node)
    .toLowerCase()
    .replace(/[^\p{L}\p{N} _-]/gu, '')
    .replaceAll(' ', '-')

describe.for(globSync(PAGES, { cwd: checkout }))('%s', (page) => {
  const path = join(checkout, page)
  const nodes = nodesOf(path)
  const blocks = (...languages: string[]) =>
    nodes.flatMap((node) => (node.type === 'code' && languages.includes(node.lang ?? '') ? node : []))
  const at = (node: Nodes) => `line ${node.position?.start.line}`

  for (const block of blocks('ts', 'js').filter(({ value }) => /qualityLoop\(|^(?:\s*\/\/.*\n)*\s*\w+:/.test(value))) {
    test(`the config on ${at(block)} loads`, () => {
      const calls = optionsIn(block.value)
      expect(calls).not.toEqual([])
      for (const options of calls) resolveConfig(options, checkout)
    })
  }

  for (const block of blocks('md', 'markdown', 'toml')) {
    test(`the scenario on ${at(block)} loads`, () => {
      const text = block.lang === 'toml' && !block.value.startsWith('+++') ? `+++\n${block.value}\n+++` : block.value
      if (!/^(?:\+\+\+|## )/m.test(text))
        return expect(parseAlways({ file: '_always.md', line: 1, text }).items).not.toEqual([])
      const rest = [
        !/^## Prompt/m.test(text) && '## Prompt\n\nGo.',
        !/^## Must/m.test(text) && '## Must\n\n- It works.',
      ]
      expect(loadScenario([text, ...rest.filter(Boolean)].join('\n\n')).criteria).not.toEqual([])
    })
  }

  test('its commands exist, with those flags', () => {
    const shown = [
      ...blocks('sh', 'bash', 'console'),
      ...nodes.flatMap((node) => (node.type === 'inlineCode' ? node : [])),
    ]
    const wrong = shown.flatMap((node) =>
      commandsIn(node.value).flatMap((words) => {
        try {
          idleProgram().parse(words, { from: 'user' })
          return []
        } catch (error: any) {
          // In a sentence, a command may be named without its arguments.
          const isFine = error.exitCode === 0 || (node.type === 'inlineCode' && !/unknown/.test(error.code))
          return isFine ? [] : `${at(node)}: ${error.message}`
        }
      }),
    )
    expect(wrong).toEqual([])
  })

  test('its links resolve', () => {
    const dead = nodes.flatMap((node) => {
      if (!('url' in node) || /^\w+:/.test(node.url)) return []
      const [file, anchor] = node.url.split('#')
      const target = file ? resolve(dirname(path), decodeURIComponent(file)) : path
      const hasAnchor = () => nodesOf(target).some((other) => other.type === 'heading' && slug(other) === anchor)
      return existsSync(target) && (!anchor || hasAnchor()) ? [] : `${at(node)}: ${node.url}`
    })
    expect(dead).toEqual([])
  })
})
