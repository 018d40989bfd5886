import type { Plugin, TestProjectInlineConfiguration } from 'vitest/config'
import { keepCompiledCode } from '../base/compile-cache.ts'
import { packageFile } from '../base/paths.ts'
import { parseOptions } from '../config/resolve.ts'
import type { Options } from '../config/schema.ts'
import { checksOnlyTypes } from './filters.ts'
import type { Host } from './host.ts'
import { stubFor } from './stub.ts'

export const PROJECT = 'quality-loop'

/** The Vitest project that measures a product. List it under `test.projects`, and run `vitest --project quality-loop`. */
export function qualityLoop(options: Options): TestProjectInlineConfiguration {
  parseOptions(options)
  let host: Host | undefined
  const plugin: Plugin = {
    name: PROJECT,
    enforce: 'pre',
    // The `quality-loop` command finds the options here.
    api: { options },
    async configureVitest(context) {
      // Scenarios cost money, so they run only when asked for by name. A wildcard does not count.
      const isNamed = context.vitest.config.project.includes(PROJECT)
      if (isNamed && checksOnlyTypes(context.vitest)) {
        context.vitest.logger.log('--typecheck.only runs no scenario. Leave it out to measure.')
      } else if (isNamed || context.vitest.config.mergeReports) {
        keepCompiledCode()
        host = await (await import('./attach.ts')).attach(context, options)
      } else if (context.vitest.projects.length === 1 || process.argv.some((word) => /\.md(:\d+)?$/.test(word))) {
        context.vitest.logger.log(`Scenarios run only when asked for: npx vitest --project ${PROJECT}`)
      }
    },
    transform(source, path) {
      const test = host?.describe(path)
      return test && stubFor(test, source, path)
    },
  }
  return {
    // Vitest 5 would otherwise give it the unit tests' `include` and set-up files. Vitest 4's type lacks `false`.
    extends: false as never,
    plugins: [plugin],
    // Vite would search for the user's PostCSS config, and load it.
    css: { postcss: {} },
    test: {
      name: PROJECT,
      include: [],
      runner: packageFile('dist/runner.js'),
      // Inlined, so that the runner gets the Vitest that is running, wherever this package is linked from.
      server: { deps: { inline: [packageFile('dist/runner.js')] } },
      pool: 'threads',
      isolate: false,
      // Projects with different worker counts must not share a group.
      sequence: { groupOrder: 97 },
      includeTaskLocation: true,
      strictTags: false,
    },
  }
}
