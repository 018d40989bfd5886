import { unwatchFile, watchFile } from 'node:fs'
import type { Vitest } from 'vitest/node'

const POLL_MS = 200

/**
 * Vitest closes its watcher before it loads an edited config, so after a typing slip it would never see the mend.
 * This tries again on each save of the config, until the function that it returns is called.
 */
export function restartOnSave({ vite }: Vitest): () => void {
  const { configFile } = vite.config
  if (!configFile) return () => {}
  const restart = (): void => void vite.restart()
  watchFile(configFile, { persistent: false, interval: POLL_MS }, restart)
  return () => unwatchFile(configFile, restart)
}
