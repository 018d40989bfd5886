import { messageOf } from './error.ts'

/** Things to undo, newest first. Add each before making the change, so that a failure half-way is undone too. */
export class Cleanup {
  readonly #steps: { name: string; undo: () => unknown }[] = []
  #running: Promise<string[]> = Promise.resolve([])

  add(name: string, undo: () => unknown): void {
    this.#steps.push({ name, undo })
  }

  /** Undoes whatever is still to undo, and lists the steps that failed. One failure does not stop the rest. */
  run(): Promise<string[]> {
    this.#running = this.#running.then(async (failures) => {
      for (let step = this.#steps.pop(); step; step = this.#steps.pop()) {
        try {
          await step.undo()
        } catch (error) {
          failures.push(`Could not ${step.name}: ${messageOf(error)}`)
        }
      }
      return failures
    })
    return this.#running
  }
}
