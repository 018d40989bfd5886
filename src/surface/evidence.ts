// An evidence command's script holds the answer, and so may whatever it loads.
import { statSync } from 'node:fs'
import { basename, dirname, isAbsolute, join, resolve } from 'node:path'
import { textOf } from '../base/disk.ts'
import { quietly } from '../base/error.ts'
import { ancestors, isInside, portablePath } from '../base/paths.ts'
import type { Config } from '../config/resolve.ts'

/** These name a project's own tooling, which does not make it part of the product. */
const FOR_DEVELOPERS = /^(?:(?:README|CONTRIBUTING|CLAUDE|AGENTS)\.md|Makefile|\.github\/.*)$/
/** An agent loads these by their place, so nothing need name them. */
const LOADED = /(?:^|\/)SKILL\.md$|^(?:\.claude-plugin|commands|agents|hooks|output-styles|bin)\/|^\.mcp\.json$/

const BY_PATH = /\b(?:from|import|require|require_relative)[\s(]*['"]([^'"\n]+)['"]/g
const BY_SHELL = /^[ \t]*(?:source|\.) .*?([\w.-][\w./-]*)["']?[ \t]*$/gm
const BY_MODULE = /(?:^[ \t]*(?:from +([\w.]+) +)?import| -m) +(\([\w\s,]+|[\w., ]+)/gm
const ENDINGS = ['', '.js', '.ts', '.cjs', '.json', '.rb', '.py', '/index.js', '/index.ts', '/__init__.py']

/** The paths of the evidence commands' scripts and their imports. */
export function evidenceFiles({ evidence, root }: Config): Set<string> {
  const words = Object.values(evidence).flatMap(({ command }) => command)
  const found = new Set(words.filter((word) => isAbsolute(word) && isFile(word)))
  for (const path of found) for (const next of importsOf(path, textOf(path), root)) found.add(next)
  return found
}

/** Those of the `evidence` files, among the `files` of the folder `top`, that the product itself does not use. */
export function onlyForEvidence(
  files: { from: string; content: Buffer }[],
  evidence: Set<string>,
  { top, root }: { top: string; root: string },
): Set<string> {
  const nameOf = (path: string): string => portablePath(path, top)
  const unused = new Map(files.flatMap((file) => (evidence.has(file.from) ? [[file.from, file]] : [])))
  for (const path of unused.keys()) if (path === top || LOADED.test(nameOf(path))) unused.delete(path)
  const used = files.filter(({ from }) => !unused.has(from) && !FOR_DEVELOPERS.test(nameOf(from)))
  for (const { from, content } of used) {
    if (unused.size === 0) break
    if (content.includes(0)) continue
    const text = content.toString().replace(basename(from) === 'package.json' ? /"scripts":\s*\{.*?"\s*\}/s : /^/, '')
    const imports = importsOf(from, text, root)
    for (const [path, file] of unused) {
      if (!imports.includes(path) && !text.includes(basename(path))) continue
      unused.delete(path)
      used.push(file)
    }
  }
  return new Set(unused.keys())
}

/** The project's files that JavaScript, Ruby, shell or Python text loads by a literal name. */
function importsOf(path: string, text: string, root: string): string[] {
  const folder = dirname(path)
  const names = [BY_PATH, BY_SHELL].flatMap((pattern) => [...text.matchAll(pattern)].map(([, name]) => name!))
  const modules = [...text.matchAll(BY_MODULE)].flatMap(([, parent = '', list = '']) => [
    parent,
    ...list.split(',').map((item) => `${parent}.${/[\w.]+/.exec(item)?.[0] ?? ''}`),
  ])
  // Where Python and a shell look depends on how they were started, so every folder up to the root is tried.
  const bases = ancestors(folder).filter((base) => isInside(base, root))
  const stems = [...names, ...modules.map((name) => name.split('.').filter(Boolean).join('/'))].flatMap((name) =>
    name.startsWith('.') ? resolve(folder, name) : name ? bases.map((base) => join(base, name)) : [],
  )
  // TypeScript is imported by the name that it would be compiled to.
  const spellings = (stem: string): string[] => [...ENDINGS.map((end) => stem + end), stem.replace(/js$/, 'ts')]
  return [...new Set(stems)].flatMap(spellings).filter((file) => !file.includes('/node_modules/') && isFile(file))
}

function isFile(path: string): boolean {
  return quietly(() => statSync(path, { throwIfNoEntry: false })?.isFile()) ?? false
}
