/** A fault that the user can mend. The message says what, where and what next, and is shown without a stack. */
export class QualityLoopError extends Error {
  override name = 'QualityLoopError'
  /** Stable and kebab-case, such as `scenario-leak`. */
  readonly code: string

  constructor(code: string, message: string, options?: ErrorOptions) {
    super(message, options)
    this.code = code
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error)
}

/** For `.catch()`: a file that is not there gives `undefined`, and every other failure is thrown again. */
export function ifMissing(error: NodeJS.ErrnoException): undefined {
  if (error.code === 'ENOENT' || error.code === 'ENOTDIR') return undefined
  throw error
}

/** For paths that come from a room or change under us: one that is too long, unreadable or gone holds nothing. */
export function quietly<T>(look: () => T): T | undefined {
  try {
    return look()
  } catch {
    return undefined
  }
}
