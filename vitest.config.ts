import { defineConfig } from 'vitest/config'

export default defineConfig({
  test: {
    projects: [{ test: { name: 'tests', include: ['test/**/*.test.ts'], testTimeout: 180_000, hookTimeout: 180_000 } }],
  },
})
