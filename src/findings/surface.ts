import { basename, join, resolve } from 'node:path'
import { textOf } from '../base/disk.ts'
import { filesAt } from '../base/walk.ts'
import { surfaceDir, type SavedRoom } from '../record/store.ts'

export interface SurfaceFile {
  /** Its path in the project. */
  source: string
  /** How a path that the room typed for it ends. Each agent has its own place for skills. */
  ending: string
  /** The skill that it belongs to. */
  skill?: string
}

export interface SurfaceLine {
  /** `PATH:LINE` in the project. */
  where: string
  text: string
}

/** The files that one room was given, as the run kept them. */
export class Surface {
  readonly files: SurfaceFile[]
  readonly #dir: string
  readonly #lines = new Map<string, string[]>()

  constructor(room: SavedRoom) {
    const { skills, docs } = room.record.given
    this.#dir = surfaceDir(room)
    const list = ({ source, path, name }: { source: string; path: string; name?: string }): SurfaceFile[] => {
      const [top, folder] = [resolve(this.#dir, source), basename(path)]
      // Cut as text: a skill can have thousands of files, and every room lists them.
      return [...filesAt(top)].map((file) => ({
        source: file.slice(this.#dir.length + 1),
        ending: `/${folder}${file.slice(top.length)}`,
        skill: name,
      }))
    }
    this.files = [...skills, ...docs].flatMap(list)
  }

  /** Every line of the prose that passes `test`. Files in `first` come first. */
  *search(test: (line: string) => boolean, first: string[] = []): Generator<SurfaceLine> {
    const prose = this.files.map(({ source }) => source).filter((source) => /\.(?:mdx?|txt|rst)$/i.test(source))
    for (const source of new Set([...first.filter((each) => prose.includes(each)), ...prose])) {
      for (const [index, text] of this.#linesOf(source).entries()) {
        if (test(text)) yield { where: `${source}:${index + 1}`, text }
      }
    }
  }

  #linesOf(source: string): string[] {
    const lines = this.#lines.get(source) ?? textOf(join(this.#dir, source)).split('\n')
    this.#lines.set(source, lines)
    return lines
  }
}
