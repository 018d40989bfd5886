import { lstatSync } from 'node:fs'
import { join } from 'node:path'
import { execa } from 'execa'
import { globSync } from 'tinyglobby'
import { packageRoot } from '../../src/base/paths.ts'
import { scratch } from '../workload.ts'

/** Packs this checkout as it is built, installs that without Vitest, and prints the size of the files. */
export async function install(): Promise<void> {
  const cwd = scratch({ 'package.json': '{}' })
  // Packing would otherwise build again, and empty the dist that this benchmark runs from.
  const packed = await execa('npm', ['pack', '--ignore-scripts', '--silent', packageRoot], { cwd })
  const tarball = packed.stdout.split('\n').at(-1)!
  await execa('npm', ['install', '--legacy-peer-deps', '--no-audit', '--no-fund', `./${tarball}`], { cwd })
  const megabytes = (folder: string): string => {
    const files = globSync('**', { cwd: join(cwd, folder), absolute: true, dot: true, ignore: ['**/.bin'] })
    return `${(files.reduce((sum, file) => sum + lstatSync(file).size, 0) / 1e6).toFixed(1)} MB`
  }
  console.log(`  ${megabytes('node_modules')}, of which ${megabytes('node_modules/quality-loop')} is this package`)
}
