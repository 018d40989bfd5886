import { QualityLoopError } from '../base/error.ts'

/** Some lines of a file. */
export interface Passage {
  /** Relative to the project root. */
  file: string
  /** Of the first line, from 1. */
  line: number
  text: string
}

export type Place = Pick<Passage, 'file' | 'line'>

/** A fault in a scenario file, and where it is. */
export class ScenarioError extends QualityLoopError {
  readonly place: Place

  constructor({ file, line }: Place, message: string, code = 'bad-scenario') {
    super(code, `${file}:${line}: ${message}`)
    this.place = { file, line }
  }
}

/** The first line that passes the test, or else the passage's own start. */
export function placeOf({ file, line, text }: Passage, test: (line: string) => boolean): Place {
  return { file, line: line + Math.max(0, text.split('\n').findIndex(test)) }
}
