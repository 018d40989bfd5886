// `npm start`: measures the toy on the scripted model, or with `-- --live` on your own sign-in.
import { spawnSync } from 'node:child_process'

const args = process.argv.slice(2).filter((arg) => arg !== '--live')
if (process.argv.includes('--live')) process.env.QUALITY_LOOP_LIVE = '1'

const sealed =
  process.platform === 'darwin' || spawnSync('bwrap', ['--unshare-all', '--ro-bind', '/', '/', 'true']).status === 0
if (!sealed) {
  console.log('Skipping the scenarios that need a shell. To run them too: sudo apt-get install bubblewrap')
  args.push('--tags-filter=!shell')
}
process.exitCode = spawnSync('vitest', ['run', '--project', 'quality-loop', ...args], { stdio: 'inherit' }).status ?? 1
