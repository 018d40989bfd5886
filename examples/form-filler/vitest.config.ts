import { qualityLoop } from 'quality-loop'
import { defineConfig } from 'vitest/config'
import { script } from './script.ts'

export default defineConfig({
  test: {
    projects: [
      qualityLoop({
        product: { skills: ['skill'], cli: { formfill: ['node', 'cli.js'] }, env: { FORMFILL_BROWSER: '{{cdp}}' } },
        screens: { form: { page: 'fixtures/form' } },
        scripted: script,
      }),
    ],
  },
})
