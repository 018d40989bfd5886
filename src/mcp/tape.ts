// `record` and `replay`: a server's answers, kept in a file.
import { createHash } from 'node:crypto'
import { z } from 'zod'
import { readJson, saveJson } from '../base/disk.ts'
import { ifMissing } from '../base/error.ts'
import { maskData, type Mask } from '../base/mask.ts'
import type { Answer, Connection, Question } from './connection.ts'
import { toolError, toolsIn } from './tools.ts'

const entrySchema = z.object({
  method: z.string(),
  params: z.unknown(),
  /** Stands for the calls that may have changed the service earlier in the room. */
  after: z.string(),
  answer: z.union([
    z.object({ result: z.record(z.string(), z.unknown()) }),
    z.object({ error: z.looseObject({ code: z.number(), message: z.string() }) }),
  ]),
})
const tapeSchema = z.object({ version: z.literal(1), entries: z.array(entrySchema) })
type Entry = z.infer<typeof entrySchema>
type Asked = Omit<Entry, 'answer'>

export const NOT_RECORDED = 'This call was not sent: no answer to it was recorded.'

/** One file, shared by a run's rooms. */
export interface Tape {
  isEmpty: boolean
  find(asked: Asked): Answer | undefined
  add(entry: Entry): void
  save(): Promise<void>
}

/** Takes secrets and the room's own id and folder out of a text, and puts another room's back in. */
export interface Wording {
  general: Mask
  particular: Mask
}

export async function openTape(file: string): Promise<Tape> {
  const questions = new Map<string, Map<string, Entry>>()
  const add = (entry: Entry): void =>
    void questions.set(keyOf(entry), (questions.get(keyOf(entry)) ?? new Map()).set(entry.after, entry))
  const saved = await readJson(file, tapeSchema).catch(ifMissing)
  saved?.entries.forEach(add)
  return {
    isEmpty: questions.size === 0,
    add,
    find(asked) {
      const answers = questions.get(keyOf(asked))
      return (answers?.get(asked.after) ?? answers?.values().next().value)?.answer
    },
    save() {
      const entries = [...questions.values()].flatMap((answers) => [...answers.values()])
      return saveJson(file, { version: 1, entries })
    },
  }
}

export function recording(server: Connection, tape: Tape, { general }: Wording): Connection {
  const history = trackHistory(general)
  return {
    ...server,
    async ask(question, signal) {
      const asked = history.describe(question)
      const answer = await server.ask(question, signal)
      if (signal?.aborted || ('error' in answer && answer.error.code === -32000)) return answer
      history.note(asked, answer)
      tape.add({ ...asked, answer: maskData(answer, general) })
      return answer
    },
    async close() {
      await server.close()
      await tape.save()
    },
  }
}

export function replaying(tape: Tape, { general, particular }: Wording): Connection {
  const history = trackHistory(general)
  return {
    async ask(question) {
      if (question.method === 'ping') return { result: {} }
      const asked = history.describe(question)
      const answer = tape.find(asked)
      if (!answer) {
        return question.method === 'tools/call'
          ? toolError(NOT_RECORDED)
          : { error: { code: -32601, message: NOT_RECORDED } }
      }
      history.note(asked, answer)
      return maskData(answer, particular)
    },
    tell() {},
    listen() {},
    trouble: () => undefined,
    async close() {},
  }
}

/** The same question may have another answer after a write, so each is filed under the writes before it. */
function trackHistory(general: Mask): {
  describe(question: Question): Asked
  note(asked: Asked, answer: Answer): void
} {
  const readOnly = new Set<unknown>()
  const writes: string[] = []
  return {
    describe({ method, params }) {
      const { _meta, ...rest } = method === 'initialize' ? {} : (params ?? {})
      const after =
        writes.length > 0 ? createHash('sha256').update(writes.toSorted().join()).digest('hex').slice(0, 12) : ''
      return { method, params: maskData(method === 'tools/call' ? { arguments: {}, ...rest } : rest, general), after }
    },
    note(asked, answer) {
      for (const { name, annotations } of toolsIn(answer)) if (annotations?.readOnlyHint) readOnly.add(name)
      if (asked.method === 'tools/call' && !readOnly.has((asked.params as { name?: string }).name))
        writes.push(keyOf(asked))
    },
  }
}

function keyOf({ method, params }: Asked): string {
  return JSON.stringify([method, params], (_key, value: unknown) =>
    value && typeof value === 'object' && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).toSorted(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  )
}
