import module from 'node:module'

/** From Node 22, what this thread loads from here on is compiled once, and not at every start. */
export function keepCompiledCode(): void {
  ;(module as { enableCompileCache?(): void }).enableCompileCache?.()
}
