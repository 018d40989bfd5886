import { dirname, resolve } from 'node:path'
import type { Plugin, TestProjectInlineConfiguration } from 'vitest/config'
import { QualityLoopError } from '../base/error.ts'
import { resolveConfig, type Config } from '../config/resolve.ts'
import { PROJECT } from './project.ts'

/** Reads the options given to `qualityLoop()` from the Vitest config in `cwd` or above it, or from `file`. */
export async function loadConfig(cwd: string, file?: string): Promise<Config & { file: string }> {
  const vitest = await import('vitest/node')
  const root = file ? dirname(resolve(cwd, file)) : cwd
  const { vitestConfig, viteConfig } = await vitest.resolveConfig({
    root,
    config: file && resolve(cwd, file),
    watch: false,
  })
  const projects = (await Promise.all(vitestConfig.projects ?? [])) as TestProjectInlineConfiguration[]
  const plugin = projects
    .flatMap((project) => (project.plugins ?? []) as Plugin[])
    .find((each) => each?.name === PROJECT)
  const { configFile } = viteConfig
  if (!plugin || !configFile) {
    const found = configFile
      ? `${configFile} lists no qualityLoop() under test.projects`
      : `There is no Vitest config in ${root}`
    throw new QualityLoopError('no-config', `${found}. Run "npx quality-loop init" to write one.`)
  }
  return { ...resolveConfig(plugin.api.options, dirname(configFile)), file: configFile }
}
