import { availableParallelism } from 'node:os'
import { delimiter, resolve } from 'node:path'
import { qualityLoop } from 'quality-loop'
import { defineConfig } from 'vitest/config'
import { toy } from './examples/toy/product.js'
import { script } from './examples/toy/script.js'

export default defineConfig({
  test: {
    projects: [
      qualityLoop({ product: toy('examples/toy'), scripted: process.env.QUALITY_LOOP_LIVE ? undefined : script }),
      {
        test: {
          name: 'tests',
          include: ['test/**/*.test.ts'],
          // Most tests wait on child processes, so more workers than cores is quicker.
          maxWorkers: availableParallelism() + 1,
          testTimeout: 180_000,
          hookTimeout: 180_000,
          // The agents under test are the ones in package.json, whatever else is installed.
          env: { PATH: resolve('node_modules/.bin') + delimiter + process.env.PATH },
        },
      },
    ],
  },
})
