import { unwatchFile, watchFile } from 'node:fs'
import type { Vitest } from 'vitest/node'

const POLL_MS = 200

/**
 * Vitest closes its watcher before it loads an edited config, so after a typing slip it would never see the mend.
 * This tries again on each save of the config, until the function that it returns is called.
 */
export function restartOnSave({ vite, logger }: Vitest): () => void {
  const { configFile } = vite.config
  if (!configFile) return () => {}
  // Vitest 4 prints a failure itself. Vitest 5 rejects.
  const restart = (): void => void vite.restart().catch((error) => logger.printError(error, { type: 'Restart Error' }))
  watchFile(configFile, { persistent: false, interval: POLL_MS }, restart)
  return () => unwatchFile(configFile, restart)
}
