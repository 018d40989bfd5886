import { qualityLoop } from 'quality-loop'
import { defineConfig } from 'vitest/config'
import { script } from './script.ts'

export default defineConfig({
  test: {
    projects: [
      qualityLoop({
        product: { mcp: { memory: { command: 'npx', args: ['-y', '@modelcontextprotocol/server-memory@2026.8.31'] } } },
        scripted: script,
      }),
    ],
  },
})
