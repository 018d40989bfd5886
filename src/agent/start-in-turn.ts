import { onFreeCore } from '../base/cores.ts'
import { launch, type Child, type Command, type LaunchOptions } from '../base/process.ts'

/** Launches an agent once a core is free, and hands it to `connect` before it can speak. Its first word frees the core. */
export function startInTurn<T>(command: Command, options: LaunchOptions, connect: (child: Child) => T): Promise<T> {
  return new Promise((resolve, reject) => {
    onFreeCore(() => {
      const child = launch(command, options)
      resolve(connect(child))
      return Promise.race([child.exited, new Promise((spoke) => child.stdout.once('data', spoke))])
    }).catch(reject)
  })
}
