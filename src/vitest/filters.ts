import type { TestSpecification, Vitest } from 'vitest/node'

/** The file filters from the command line, or from the `p` key. Vitest keeps them out of its types. */
export function fileFilters(vitest: Vitest): string[] {
  return (vitest as { filenamePattern?: string[] }).filenamePattern ?? []
}

/** What `--exclude` names. Vitest gives it to the root project alone. */
export function excludedByFlag(vitest: Vitest): string[] {
  return (vitest.config as { cliExclude?: string[] }).cliExclude ?? []
}

/** Vitest gives this flag to the root project alone too. The same setting in the root config speaks only of unit tests. */
export function checksOnlyTypes({ config }: Vitest): boolean {
  return Boolean(config.typecheck.only) && process.argv.some((word) => word.startsWith('--typecheck.only'))
}

/** Whether some of these files may yet be passed over, by a shard or by a filter that only a runner applies. */
export function isFilteredByRunner(vitest: Vitest, specifications: TestSpecification[]): boolean {
  const { tagsFilter, shard } = vitest.config
  const narrowed = specifications.some(
    ({ testLines, testIds, testNamePattern, testTagsFilter }) =>
      testLines?.length || testIds?.length || testNamePattern || testTagsFilter?.length,
  )
  return Boolean(narrowed || shard || tagsFilter?.length || vitest.getGlobalTestNamePattern())
}

/** It runs after reporters hear of a run, and may start something that the product needs. */
export function hasGlobalSetup(vitest: Vitest): boolean {
  return vitest.getRootProject().config.globalSetup.length > 0
}
