// Read and not asked of git, since starting a process would slow every run.
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { textOf } from '../base/disk.ts'
import { expandHome, realPath } from '../base/paths.ts'

const EXCLUDES_FILE = /^[ \t]*(?:\[core\][ \t]*)?excludesfile[ \t]*=[ \t]*(?:"([^"\n]*)"|([^#;\n]*))/gim

/** The files of ignore rules that are the user's own, and not the repository's at `top`. A later one outranks an earlier. */
export function excludeFiles(top: string): string[] {
  const shared = sharedFolderOf(top)
  const settings = join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git')
  const configs = [join(settings, 'config'), join(homedir(), '.gitconfig'), join(shared, 'config')]
  const [, quoted, bare] = configs.flatMap((path) => [...textOf(path).matchAll(EXCLUDES_FILE)]).at(-1) ?? []
  const global = quoted ?? bare?.trim() ?? join(settings, 'ignore')
  return [resolve(top, expandHome(global)), join(shared, 'info', 'exclude')].map(realPath)
}

/** In a submodule `.git` is a file that names the folder. In a worktree, that folder names the main one in turn. */
function sharedFolderOf(top: string): string {
  const own = resolve(top, /^gitdir: (.+)/.exec(textOf(join(top, '.git')))?.[1] ?? '.git')
  return resolve(own, textOf(join(own, 'commondir')).trim())
}
