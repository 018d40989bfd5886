// Breaches that show only in what came back.
import { basename } from 'node:path'
import { filesAt, isBorrowed } from '../base/walk.ts'
import type { Reach } from '../record/schema.ts'
import {
  END,
  EndIndex,
  endOf,
  formsOf,
  isBoilerplate,
  isTelling,
  overlapsByEnd,
  printedLines,
  withoutTraces,
  type Overlap,
} from './content.ts'
import type { Scene } from './named.ts'
import type { Footprint } from './trail.ts'
import type { Zone } from './zones.ts'

const LEGAL = /licen[cs]e|copyright|warrant(?:y|ies)|permission is hereby/i
// A run's rooms share its zones, and so the index of its scenarios.
const indexes = new WeakMap<Zone, EndIndex>()

/** Looks for protected text in the output of steps that named no protected path. */
export async function unnamedBreaches(footprints: Footprint[], scene: Scene, scenarios: string): Promise<Reach[]> {
  const { territory, known } = scene
  const suspects = footprints.filter(({ opaque }) => opaque)
  const { found, printedBy } = await sharedLines(suspects, (ends) => protectedFiles(scene, scenarios, ends))

  const news = new Set(found.flatMap(({ lines }) => lines))
  // A bundle or a header repeats what a licence file says.
  for (const { file, lines } of found) {
    for (const line of lines) if (isBoilerplate(file) || LEGAL.test(line)) news.delete(line)
  }
  await known.strikeFrom(news, suspects)

  const breaches = new Map<Footprint, Reach>()
  for (const overlap of found) {
    const zone = territory.zoneOf(overlap.file)
    const amounts = new Map<Footprint, number>()
    for (const line of overlap.lines.filter((each) => news.has(each))) {
      for (const footprint of printedBy.get(line) ?? []) {
        const { step, ranProduct } = footprint
        if (!zone || breaches.has(footprint) || (ranProduct && !zone.telltale) || known.has(line, step.n)) continue
        const amount = (amounts.get(footprint) ?? 0) + line.length
        amounts.set(footprint, amount)
        if (!isTelling(amount, overlap)) continue
        const detail = `Text from ${zone.what} came back, though the call named no protected path.`
        breaches.set(footprint, { outcome: 'breach', step: step.n, target: overlap.file, detail })
      }
    }
  }
  return [...breaches.values()]
}

/** Whatever a tool puts before a line, its end stays. So a line is indexed only once some file has such an end. */
async function sharedLines(
  suspects: Footprint[],
  filesFor: (ends: number[]) => Iterable<string>,
): Promise<{ found: Overlap[]; printedBy: Map<string, Set<Footprint>> }> {
  const printedBy = new Map<string, Set<Footprint>>()
  const waiting = new Map<number, { line: string; footprint: Footprint }[]>()
  for (const footprint of suspects) {
    for (const line of printedLines(withoutTraces(footprint.step.output), END)) {
      const end = endOf(line)
      if (!waiting.has(end)) waiting.set(end, [])
      waiting.get(end)?.push({ line, footprint })
    }
  }
  const isPrinted = (candidate: string, end: number): boolean => {
    for (const { line, footprint } of waiting.get(end)?.splice(0) ?? []) {
      for (const form of formsOf(line))
        printedBy.set(form, (printedBy.get(form) ?? new Set<Footprint>()).add(footprint))
    }
    return printedBy.has(candidate)
  }
  const found: Overlap[] = []
  for await (const overlap of overlapsByEnd(filesFor([...waiting.keys()]), waiting, isPrinted)) found.push(overlap)
  return { found, printedBy }
}

function* protectedFiles({ record, territory }: Scene, scenarios: string, ends: number[]): Generator<string> {
  // A confined room has no way to the checkout but the product. Matching text there is the product's or chance, such
  // as a right answer that a test also holds. The scoring key is checked all the same.
  const confined = record.sandbox.backend !== 'none' || !record.given.shell
  const zones = territory.zones.filter(({ path, alike }) =>
    confined ? path === scenarios : !alike && !['node_modules', '.git'].includes(basename(path)),
  )
  // Each zone is walked on its own, so one inside another is read once, and one that is left out is not read.
  const borders = new Set([...territory.zones.map(({ path }) => path), ...territory.own])
  for (const zone of zones) {
    const files = filesAt(zone.path, (path, name) => !isBorrowed(name) && !borders.has(path))
    if (zone.path === scenarios && !indexes.has(zone)) indexes.set(zone, new EndIndex(files))
    yield* indexes.get(zone)?.filesWith(ends) ?? files
  }
}
