import { randomBytes } from 'node:crypto'
import { copyFileSync, mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { quote } from 'shell-quote'
import { packageFile } from '../base/paths.ts'
import type { Command } from '../base/process.ts'
import type { Loan, Mount } from './seam.ts'
import type { Walls } from './walls.ts'

export const PERL = '/usr/bin/perl'

/**
 * The way into an enclosure, as files in its scratch folder. A caller shows a key at the socket, and the grant of that
 * name says what it may run. No enclosure can write to any of these files.
 */
export class Door {
  readonly scratch: string
  /** The socket, the bell that starts the enclosure, and the program that calls. Borrowers see this too. */
  readonly front: string
  /** The grants, and whatever else only this enclosure sees. */
  readonly inside: string
  /** The server makes its socket here, where it can write. Both are gone from there before any command runs. */
  readonly porch: string
  readonly launcher: string
  /** Runs anything. It is in no file that the enclosure sees, since a lent command might be asked to show that file. */
  readonly launcherKey: string = newKey()
  readonly #streams: Walls['streams']

  constructor(scratch: string, streams: Walls['streams']) {
    this.scratch = realpathSync.native(scratch)
    this.front = join(this.scratch, 'door')
    this.inside = join(this.scratch, 'inside')
    this.porch = join(this.scratch, 'porch')
    this.launcher = join(this.scratch, 'launch')
    this.#streams = streams
    for (const folder of [this.front, this.inside]) mkdirSync(folder, { mode: 0o700 })
    for (const name of ['Wire.pm', 'call.pl']) copyAsset(name, this.front)
    this.#writeCaller(this.launcher, this.launcherKey, join(this.scratch, 'key'), [])
  }

  /** What any enclosure needs to call here. The rest is hidden even if it lies in a folder that is mounted. */
  get mounts(): Mount[] {
    return [
      { path: this.scratch, access: 'hide' },
      { path: this.front, access: 'read' },
    ]
  }

  lend(commands: Record<string, Command>, variables: string[]): Loan {
    const loan = mkdtempSync(join(this.scratch, 'loan-'))
    const bin = join(loan, 'bin')
    mkdirSync(bin)
    const names = variables.filter((name) => /^[A-Za-z_]\w*$/.test(name))
    const passed = names.map((name) => `\${${name}+--env} \${${name}+"${name}=$${name}"}`)
    for (const [name, command] of Object.entries(commands)) {
      if (command.length === 0) throw new Error(`No program is given for ${name}.`)
      const key = newKey()
      writeFileSync(join(this.inside, `grant-${key}`), encodeLists(command, names))
      this.#writeCaller(join(bin, name), key, join(loan, `${name}.key`), [...passed, '--'])
    }
    return { bin, mounts: [...this.mounts, { path: loan, access: 'read' }] }
  }

  // The key lies in a file, because other processes could see it on a command line.
  #writeCaller(path: string, key: string, keyFile: string, firstWords: string[]): void {
    writeFileSync(keyFile, key, { mode: 0o600 })
    const call = ['/usr/bin/env', '-i', PERL, join(this.front, 'call.pl'), this.front, keyFile, this.#streams]
    const line = [quote(call), '"$PWD"', ...firstWords, '"$@"'].join(' ')
    writeFileSync(path, `#!/bin/sh\ncd -P . 2>/dev/null\nexec ${line}\n`, { mode: 0o755 })
  }
}

/** The package's own folder is out of an enclosure's sight, so it gets copies. */
export function copyAsset(name: string, folder: string): string {
  const copy = join(folder, name)
  copyFileSync(packageFile(`assets/sandbox/${name}`), copy)
  return copy
}

/** As `read_list` in Wire.pm reads them. */
export function encodeLists(...lists: (readonly string[])[]): Buffer {
  return Buffer.concat(
    lists.flatMap((items) => {
      if (items.some((item) => item.includes('\0'))) throw new Error('An argument or a variable cannot hold a NUL.')
      const body = Buffer.from(items.map((item) => `${item}\0`).join(''))
      const size = Buffer.alloc(4)
      size.writeUInt32BE(body.length)
      return [size, body]
    }),
  )
}

function newKey(): string {
  return randomBytes(16).toString('hex')
}
