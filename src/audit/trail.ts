import { join, relative } from 'node:path'
import picomatch from 'picomatch'
import { globSync } from 'tinyglobby'
import { textOf } from '../base/disk.ts'
import { quietly } from '../base/error.ts'
import { expandHome, isInside, realPath } from '../base/paths.ts'
import { programOf, readShell, type Invocation } from '../record/commands.ts'
import type { Given, Step } from '../record/schema.ts'
import { Links } from './links.ts'
import { isMover, isPlain, mentionsInCommand, mentionsInTool, pathsIn, runsCode } from './mentions.ts'
import type { Mention } from './mentions.ts'
import type { Territory, Zone } from './zones.ts'

/** A path that a step used, with every link resolved. */
export interface Touch extends Mention {
  path: string
  cwd: string
  /** It was handed to the product's CLI or MCP server. */
  byProduct: boolean
}

/** Where one step went. */
export interface Footprint {
  step: Step
  touches: Touch[]
  /** The product ran, or may have, so some of the output can be its own. */
  ranProduct: boolean
  /** It can print files that it does not name. */
  opaque: boolean
  /** It copies files, so it can succeed and print nothing. */
  copies: boolean
}

const GLOB = /[*?[{]/
const MOST_MATCHES = 200
const SPILL = /saved to:? (\/.*\/tool-results\/[\w.-]*\w)/

/** Follows a room from step to step, keeping what its shell kept: the working folder, variables and links. */
export class Trail {
  readonly links = new Links()
  readonly #given: Given
  readonly #territory: Territory
  readonly #work: string
  readonly #variables: Map<string, string>
  /** The text of files that the room wrote, which it may since have removed. */
  readonly #written = new Map<string, string>()
  /** Files in which the agent kept a long output of the product's. */
  readonly #productSpills = new Set<string>()
  #cwd: string

  constructor(given: Given, territory: Territory) {
    this.#given = given
    this.#territory = territory
    this.#cwd = this.#work = realPath(given.work)
    this.#variables = new Map([['HOME', given.home]])
  }

  async follow(step: Step): Promise<Footprint> {
    const footprint = step.kind === 'shell' ? await this.#shell(step) : this.#tool(step)
    footprint.ranProduct ||= footprint.touches.some(({ path }) => this.#productSpills.has(path))
    const spill = SPILL.exec(step.output.slice(0, 1000))?.[1]
    if (spill) this.#territory.open(realPath(spill))
    if (spill && footprint.ranProduct) this.#productSpills.add(realPath(spill))
    return footprint
  }

  #tool(step: Step): Footprint {
    const ranProduct = step.kind === 'mcp'
    const touches = mentionsInTool(step).flatMap((mention) => this.#touch(mention, '.', ranProduct))
    if (step.kind === 'write' && touches[0]) this.#written.set(touches[0].path, String(step.input.content ?? ''))
    return { step, touches, ranProduct, opaque: step.kind === 'read' || step.kind === 'search', copies: false }
  }

  async #shell(step: Step): Promise<Footprint> {
    const { workdir } = step.input
    if (typeof workdir === 'string') this.#cwd = this.links.follow(workdir, this.#work)
    const { invocations, cwd } = await readShell(step.target, this.#variables)
    const footprint: Footprint = { step, touches: [], ranProduct: false, opaque: false, copies: false }
    for (const invocation of invocations) {
      const byProduct = this.#given.cli.includes(programOf(invocation))
      const touches = mentionsInCommand(invocation).flatMap((mention) =>
        this.#touch(mention, invocation.cwd, byProduct),
      )
      const script = this.#script(invocation, touches, byProduct)
      const use = byProduct ? 'hint' : 'code'
      touches.push(...pathsIn(script).flatMap((typed) => this.#touch({ typed, use }, invocation.cwd, byProduct)))
      footprint.touches.push(...touches)
      footprint.ranProduct ||= byProduct || this.#mayRunProduct(invocation, touches, script)
      footprint.opaque ||= !byProduct && !isPlain(invocation)
      footprint.copies ||= isMover(invocation)
      if (step.outcome !== 'refused') this.#remember(invocation)
    }
    const next = this.#resolve('.', cwd).path
    this.#cwd = this.#territory.isOwn(next) && workdir === undefined ? next : this.#work
    return footprint
  }

  /** The text of the room's own files that a command runs, or hands to the product. */
  #script(invocation: Invocation, touches: Touch[], byProduct: boolean): string {
    const runs = runsCode(invocation) || byProduct
    return touches
      .filter(({ typed, use }) => use !== 'hint' && (runs || typed === invocation.words[0]))
      .map(({ path }) => this.#written.get(path) || (isInside(path, this.#work) ? textOf(path).slice(0, 100_000) : ''))
      .join('\n')
  }

  #mayRunProduct(invocation: Invocation, touches: Touch[], script: string): boolean {
    const runs = runsCode(invocation) || invocation.words[0]?.includes('/') || programOf(invocation) === 'find'
    if (!runs) return false
    const words = new Set([...invocation.words, invocation.stdin, script].join(' ').split(/[^\w./-]+/))
    const inSkill = ({ path }: Touch): boolean =>
      this.#given.skills.some((skill) => isInside(path, realPath(skill.path)))
    return this.#given.cli.some((name) => words.has(name)) || touches.some(inSkill)
  }

  #remember(invocation: Invocation): void {
    const { words, writes, stdin } = invocation
    const program = programOf(invocation)
    const { path: cwd } = this.#resolve('.', invocation.cwd)
    const args = words.slice(1).filter((word) => !word.startsWith('-'))
    const [from = '', to = '.'] = args
    if (program === 'ln') this.links.make(from, to, cwd)
    if (program === 'mv') this.links.move(from, to, cwd)
    if (program === 'rm' || program === 'unlink') for (const name of args) this.links.remove(name, cwd)
    const text = /^(?:echo|printf)$/.test(program) ? args.join(' ') : stdin
    for (const name of writes) this.#written.set(this.links.follow(name, cwd), text)
  }

  #touch(mention: Mention, from: string, byProduct: boolean): Touch[] {
    const spelt = plainPath(mention.typed, this.#given.home)
    const parts = spelt.split('/')
    const wild = parts.findIndex((part) => GLOB.test(part))
    const whole = this.#resolve(spelt, from)
    // In code, `../` usually starts from the file that says it, as an import does.
    if (mention.use === 'code' && spelt.startsWith('.') && !this.links.stat(whole.path)) return []
    if (wild < 0 || this.links.stat(whole.path)) return this.#withLinks({ ...mention, ...whole, byProduct }, byProduct)
    const base = { ...mention, ...this.#resolve([...parts.slice(0, wild), ''].join('/'), from), byProduct }
    const zones = mention.use === 'hint' ? [] : this.#territory.zonesUnder(base.path)
    if (zones.length === 0) return this.#withLinks(base, true)
    if (spelt.includes('**')) return [{ ...base, use: 'search' }]
    const matches = zones.flatMap((zone) => matchesIn(zone, base.path, parts.slice(wild)))
    return matches.map((match) => ({ ...base, path: this.links.follow(match, '/') }))
  }

  /** Whatever goes through one of the room's folders may go through the links in it. */
  #withLinks(touch: Touch, descends: boolean): Touch[] {
    if (!(descends || touch.use === 'search') || !this.#territory.isOwn(touch.path)) return [touch]
    return [touch, ...this.links.under(touch.path).map((path): Touch => ({ ...touch, typed: path, path, use: 'hint' }))]
  }

  /** Some agents keep the shell's folder from one command to the next, and some do not. What exists decides. */
  #resolve(typed: string, from: string): { path: string; cwd: string } {
    const at = (start: string): { path: string; cwd: string } => {
      const cwd = this.links.follow(from, start)
      return { path: this.links.follow(typed, cwd), cwd }
    }
    const kept = at(this.#cwd)
    if (this.#cwd === this.#work || this.links.stat(kept.path)) return kept
    const fresh = at(this.#work)
    return this.links.stat(fresh.path) ? fresh : kept
  }
}

/** What a pattern matches in or above one zone. The rest of the disk is never listed. */
function matchesIn({ path: zone, fleeting }: Zone, base: string, pattern: string[]): string[] {
  const way = relative(base, zone).split('/').filter(Boolean).slice(0, pattern.length)
  if (!way.every((name, at) => quietly(() => picomatch.isMatch(name, pattern[at] ?? '')))) return []
  const rest = pattern.slice(way.length).filter(Boolean)
  if (rest.length === 0) return [join(base, ...way)]
  const options = { cwd: zone, absolute: true, onlyFiles: false, expandDirectories: false, deep: rest.length }
  const matches = quietly(() => globSync(rest.join('/'), options))?.slice(0, MOST_MATCHES) ?? []
  return fleeting && rest.length > 1 ? [...matches, join(zone, ...rest)] : matches
}

function plainPath(typed: string, home: string): string {
  if (!typed.startsWith('file://')) return expandHome(typed, home)
  return quietly(() => decodeURIComponent(new URL(typed).pathname)) ?? typed
}
