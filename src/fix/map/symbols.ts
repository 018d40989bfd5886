import { posix } from 'node:path'
import type { MappedFile } from './project.ts'

/** A name that more files than this define, such as `main`, says nothing about which of them is meant. */
const MOST_DEFINERS = 3

/** Who defines each name and who uses it. Names are matched as words, with no regard to scope. */
export class Symbols {
  readonly #files: MappedFile[]
  readonly #definers = new Map<string, MappedFile[]>()
  readonly #users = new Map<string, MappedFile[]>()

  constructor(files: MappedFile[]) {
    this.#files = files
    for (const file of files) for (const name of file.outline?.defines ?? []) append(this.#definers, name, file)
    for (const [name, definers] of this.#definers) if (definers.length > MOST_DEFINERS) this.#definers.delete(name)
    for (const file of files) {
      for (const name of usesOf(file)) {
        if (this.#definers.get(name)?.includes(file) === false) append(this.#users, name, file)
      }
    }
  }

  usersOf(name: string): MappedFile[] {
    return this.#users.get(name) ?? []
  }

  /** The files that a text names: by path, by a file name that few have, or by something that they define. */
  namedIn(text: string): MappedFile[] {
    const words = new Set(text.match(/[\p{L}\p{N}_$@./-]*[\p{L}\p{N}_$]/gu)?.map((word) => word.replace(/^\.\//, '')))
    const byName = new Map<string, MappedFile[]>()
    for (const file of this.#files) append(byName, posix.basename(file.path), file)
    const byPath = this.#files.filter(({ path }) => words.has(path) || (path.includes(' ') && text.includes(path)))
    const alike = [...words].map((word) => byName.get(word) ?? []).filter(({ length }) => length <= MOST_DEFINERS)
    // A plain word such as "run" counts only where it is written as code.
    const symbols = text.match(/(?<=`)[\w$]+|\b[\w$]+(?=\()|\b[A-Za-z][a-z\d]*[A-Z_][\w$]*/g) ?? []
    return [...new Set([...byPath, ...alike.flat(), ...symbols.flatMap((name) => this.#definers.get(name) ?? [])])]
  }

  /** The files that share names with `focus`, nearest first. A name counts for less the more files use it. */
  neighboursOf(focus: MappedFile[]): MappedFile[] {
    const scores = new Map<MappedFile, number>()
    for (const file of focus) {
      const links = [
        ...usesOf(file).map((name) => [name, this.#definers.get(name) ?? []] as const),
        ...(file.outline?.defines ?? []).map((name) => [name, this.usersOf(name)] as const),
      ]
      for (const [name, others] of links) {
        for (const other of others) scores.set(other, (scores.get(other) ?? 0) + 1 / (this.usersOf(name).length || 1))
      }
    }
    for (const file of focus) scores.delete(file)
    return [...scores].sort(([, a], [, b]) => b - a).map(([file]) => file)
  }
}

function usesOf(file: MappedFile): string[] {
  return file.outline?.uses.split(' ') ?? []
}

function append<T>(lists: Map<string, T[]>, key: string, item: T): void {
  const list = lists.get(key)
  if (list) list.push(item)
  else lists.set(key, [item])
}
