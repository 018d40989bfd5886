import { buildSync } from 'esbuild'
import { execa } from 'execa'
import { expect, onTestFinished, test } from 'vitest'
import { packageRoot } from '../../src/base/paths.ts'
import { folder } from '../support/folder.ts'
import { hasSandbox } from '../support/machine.ts'
import { detached, isRunning, limits, uniqueSeconds, until } from './support.ts'

test.for(['none', 'bubblewrap'])('%s leaves nothing running when its owner is killed', async (backend, { skip }) => {
  skip(process.platform !== 'linux' || (backend === 'bubblewrap' && !hasSandbox))
  const seconds = uniqueSeconds()
  const contents = `
    import { runCommand } from './src/base/process.ts'
    import { chooseSandbox } from './src/sandbox/choose.ts'
    const { sandbox } = await chooseSandbox(${JSON.stringify({ backend, limits })})
    const { launcher } = await sandbox.enclose(${JSON.stringify({ scratch: folder(), mounts: [], env: {}, hosts: [] })})
    await runCommand([launcher, 'sh', '-c', ${JSON.stringify(`${detached(seconds)}; sleep 900`)}], { cwd: '/', env: {} })`
  const stdin = { contents, resolveDir: packageRoot }
  const built = buildSync({ stdin, write: false, bundle: true, format: 'esm', platform: 'node', packages: 'external' })
  const input = built.outputFiles[0]!.text
  const child = execa(process.execPath, ['--input-type=module'], { cwd: packageRoot, input, reject: false })
  onTestFinished(() => void child.kill('SIGKILL'))
  await until(() => isRunning(seconds))
  child.kill('SIGKILL')
  expect((await child).signal).toBe('SIGKILL')
  await until(async () => !(await isRunning(seconds)))
})
