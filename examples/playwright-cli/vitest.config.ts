import { qualityLoop } from 'quality-loop'
import { defineConfig } from 'vitest/config'
import { script } from './script.ts'

export default defineConfig({
  test: {
    projects: [
      qualityLoop({
        product: {
          build: ['npm', 'install', '--no-save', '--prefix', '.', '@playwright/cli@0.1.22'],
          skills: ['node_modules/@playwright/cli/skills/playwright-cli'],
          cli: { 'playwright-cli': ['playwright-cli'] },
          env: { PLAYWRIGHT_MCP_CDP_ENDPOINT: '{{cdp}}' },
        },
        screens: { form: { page: 'fixtures/form' } },
        scripted: script,
      }),
    ],
  },
})
