// What the two sides of a room have in common.
import { mkdirSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { QualityLoopError } from '../../base/error.ts'
import { isInside, realPath } from '../../base/paths.ts'
import type { Config } from '../../config/resolve.ts'
import type { EnclosureSpec, Mount } from '../../sandbox/seam.ts'
import { fillValues } from '../command.ts'
import type { RoomPlan } from '../furnish.ts'
import { keyPaths } from '../../surface/private.ts'
import { isPrivateFile } from './private-files.ts'
import { holdsHome } from './runtime.ts'

export interface Side {
  name: 'agent' | 'product'
  read: string[]
  hide: string[]
  /** What is read even under a private name, since a setting asks for it. */
  needed: string[]
  bins: string[]
  env: Config['room']['env']
  network: string[]
  ports: number[]
}

export function specFor(side: Side, { config, folders, fill }: RoomPlan): EnclosureSpec {
  const { work, home, tmp, root } = folders
  const scratch = join(folders.scratch, side.name[0]!)
  mkdirSync(scratch)
  const mounts = (access: Mount['access'], paths: string[]): Mount[] =>
    [...new Set(paths)].map((path) => ({ path, access }))
  const { PATH, ...declared } = fillValues(side.env, fill)
  return {
    scratch,
    mounts: [...mounts('read', side.read), ...mounts('hide', side.hide), ...mounts('write', [work, home, tmp])],
    project: {
      root: config.root,
      isPrivate: (path) => isPrivateFile(path) && !side.needed.some((each) => isInside(realPath(each), realPath(path))),
    },
    env: {
      HOME: home,
      TMPDIR: tmp,
      USER: 'user',
      LANG: process.platform === 'darwin' ? 'en_US.UTF-8' : 'C.UTF-8',
      GIT_CEILING_DIRECTORIES: root,
      // Python would otherwise leave its caches among the room's changes.
      PYTHONDONTWRITEBYTECODE: '1',
      NO_UPDATE_NOTIFIER: '1',
      ...declared,
      PATH: [...new Set([...side.bins, PATH ?? []].flat())].join(delimiter),
    },
    hosts: side.network.map(fill),
    ports: side.ports,
    noteRefusals: side.name === 'product',
    tmp,
  }
}

/** Refuses an exposed path that holds the user's home, or lies in the scoring key. One that only holds the key is exposed around it. */
export function checkExposed(setting: string, paths: string[], config: Config): void {
  for (const path of paths) {
    if (holdsHome(realPath(path)) && path !== config.root) {
      const advice = 'Name the folder of the tool itself, such as ~/.pyenv.'
      throw new QualityLoopError(
        'bad-config',
        `${setting}: ${path} holds your home, and so your credentials. ${advice}`,
      )
    }
    const key = keyPaths(config).find((folder) => isInside(realPath(path), realPath(folder)))
    if (key)
      throw new QualityLoopError('bad-config', `${setting}: ${path} cannot be exposed, since no room may read ${key}.`)
  }
}
