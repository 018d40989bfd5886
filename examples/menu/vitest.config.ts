import { qualityLoop } from 'quality-loop'
import { defineConfig } from 'vitest/config'
import { script } from './script.ts'

export default defineConfig({
  test: {
    projects: [
      qualityLoop({
        product: { skills: ['skill'] },
        room: { shell: true },
        files: { '~/.menurc': 'fixtures/menurc' },
        screens: { menu: { terminal: ['node', 'menu.js'], ready: 'Call the bank' } },
        scripted: script,
      }),
    ],
  },
})
