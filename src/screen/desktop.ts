import { QualityLoopError } from '../base/error.ts'
import { runCommand, type Command, type Env } from '../base/process.ts'

const DESKTOP_VARIABLES = ['DISPLAY', 'WAYLAND_DISPLAY', 'XDG_RUNTIME_DIR', 'DBUS_SESSION_BUS_ADDRESS', 'LANG', 'PATH']

/** What a program needs to show a window on the user's desktop, and none of the user's other variables. */
export function desktopEnv(env: Env = process.env): Env {
  if (process.platform === 'linux' && !env.DISPLAY && !env.WAYLAND_DISPLAY) {
    throw new QualityLoopError('no-desktop', 'A real window needs a desktop, and DISPLAY is not set. Try xvfb-run.')
  }
  const XAUTHORITY = env.XAUTHORITY ?? `${env.HOME}/.Xauthority`
  return { XAUTHORITY, ...Object.fromEntries(DESKTOP_VARIABLES.map((name) => [name, env[name]])) }
}

/** Runs one of the desktop's own programs, and gives what it printed. */
export async function onDesktop(command: Command): Promise<string> {
  const ran = await runCommand(command, { cwd: '/', env: desktopEnv(), timeoutMs: 30_000 })
  if (ran.code !== 0) throw new Error(`${command[0]} ${ran.how}: ${ran.output}`)
  return ran.stdout.trim()
}

/** Values go in as `item N of argv`, so that none is ever read as AppleScript. */
export function tellApp(app: string, script: string, ...values: string[]): Promise<string> {
  return onDesktop([
    'osascript',
    '-e',
    `on run argv\ntell application "${app}"\n${script}\nend tell\nend run`,
    ...values,
  ])
}
