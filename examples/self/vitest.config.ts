import { qualityLoop } from 'quality-loop'
import { defineConfig } from 'vitest/config'
import { script } from './script.ts'

export default defineConfig({
  test: {
    projects: [
      qualityLoop({
        product: {
          skills: ['../../assets/skill/quality-loop'],
          cli: { 'quality-loop': ['node', '../../dist/cli.js'] },
          paths: ['../../dist', '../../assets', '../../package.json'],
        },
        files: { toy: '../toy', 'scenarios/01_greet.md': '../../scenarios/01_greet.md' },
        setup: { command: ['node', 'prepare.js'], shared: true },
        scripted: process.env.QUALITY_LOOP_LIVE ? undefined : script,
      }),
    ],
  },
})
