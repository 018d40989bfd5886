import type { PlanStep } from './state.ts'

export type Range = [fewest: number, most: number]

/** How many steps each `--granularity` asks for. */
export const GRANULARITIES: Range[] = [
  [1, 1],
  [2, 3],
  [3, 5],
  [5, 8],
  [8, 12],
  [10, 15],
  [15, 20],
  [20, 30],
  [30, 40],
  [40, 60],
  [50, 75],
  [60, 90],
  [75, 110],
  [90, 130],
  [110, 160],
  [130, 200],
  [160, 250],
]

/** For a task that comes with no granularity. */
export const PLANNER_DECIDES: Range = [1, 8]

/** Joins neighbours, evenly, until there are at most `most`. Nothing is dropped or put out of order. */
export function mergeSteps(steps: PlanStep[], most: number): PlanStep[] {
  if (steps.length <= most) return steps
  const edge = (index: number): number => Math.floor((index * steps.length) / most)
  return Array.from({ length: most }, (_, index) => steps.slice(edge(index), edge(index + 1))).map((group) => ({
    title: group.map(({ title }) => title).join('; '),
    detail: group.map(({ detail }) => detail).join('\n\n'),
    files: [...new Set(group.flatMap(({ files }) => files))],
    settles: group.flatMap(({ settles }) => settles),
  }))
}
