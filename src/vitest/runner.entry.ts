// Runs in a worker thread. It owns nothing: each hook is a message to the host, which outlives any worker.
import { randomUUID } from 'node:crypto'
import { BroadcastChannel } from 'node:worker_threads'
import type { Test, VitestRunnerImportSource } from '@vitest/runner'
import { inject, test, TestRunner } from 'vitest'
import type { Answer, Answers, Question } from './messages.ts'

export default class ScenarioRunner extends TestRunner {
  override async importFile(path: string, source: VitestRunnerImportSource): Promise<unknown> {
    const scenario = source === 'collect' ? await ask('describe', path) : undefined
    if (!scenario) return super.importFile(path, source)
    // The room has its own time limit, which keeps its steps and its cost.
    test(scenario.name, { tags: scenario.tags, timeout: 0, retry: 0, repeats: 0 }, async ({ task, annotate }) => {
      const { problem, notes, meta } = await ask('outcome', path)
      Object.assign(task.meta, { qualityLoop: meta })
      for (const note of notes) await annotate(note)
      if (problem) throw Object.assign(new Error(problem), { name: 'NotMeasured', stack: '' })
    })
    Object.assign(TestRunner.getCurrentSuite().tasks.at(-1)!, { location: { line: scenario.line, column: 1 } })
    return undefined
  }

  override async onBeforeTryTask(task: Test): Promise<void> {
    super.onBeforeTryTask(task)
    await ask('launch', task.file.filepath)
  }

  // The only hook that Vitest also calls, and waits for, after a cancel.
  async onTaskFinished(task: Test): Promise<void> {
    await ask('finish', task.file.filepath)
  }
}

function ask<Ask extends keyof Answers>(what: Ask, path: string): Promise<Answers[Ask]> {
  const question: Question = { id: randomUUID(), ask: what, path }
  const channel = new BroadcastChannel(inject('qualityLoopChannel'))
  return new Promise((resolve, reject) => {
    channel.onmessage = (message) => {
      const { id, value, error } = message.data as Answer
      if (id !== question.id) return
      channel.close()
      if (error) reject(new Error(error))
      else resolve(value as Answers[Ask])
    }
    channel.postMessage(question)
  })
}
