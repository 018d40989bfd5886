import type { RoomRecord, Step } from '../../src/record/schema.ts'
import { scenarioSchema } from '../../src/scenario/schema.ts'

export type StepSketch = Partial<Step>

export const ran = (target: string, output = '', exit = 0): StepSketch => ({
  kind: 'shell',
  tool: 'Bash',
  target,
  input: { command: target },
  output,
  exit,
  outcome: exit ? 'error' : 'ok',
})

type Sketch = Partial<Omit<RoomRecord, 'steps' | 'given' | 'scenario'>> & {
  steps?: StepSketch[]
  given?: Partial<RoomRecord['given']>
  scenario?: Partial<RoomRecord['scenario']>
}

/** A whole record from the parts that a test cares about. */
export function sketchRecord({ steps = [], given, scenario, ...rest }: Sketch): RoomRecord {
  return {
    version: 1,
    id: 'room',
    arm: 'product',
    variant: null,
    attempt: 1,
    agent: 'claude',
    model: null,
    agentVersion: '1',
    scripted: true,
    scenario: scenarioSchema.parse({
      name: 'task',
      file: 'scenarios/task.md',
      line: 1,
      prompt: 'Do the task.',
      criteria: [],
      replies: [],
      extra: {},
      ...scenario,
    }),
    surface: 'surface',
    given: {
      skills: [],
      docs: [],
      cli: [],
      mcp: [],
      shell: true,
      folders: [],
      work: '/room/work',
      home: '/room/home',
      ...given,
    },
    sandbox: { backend: 'bubblewrap', limits: {} },
    startedAt: '2030-01-01T00:00:00.000Z',
    durationMs: 0,
    ending: { kind: 'finished' },
    costUsd: 0,
    steps: steps.map((step, index) => ({
      n: index + 1,
      kind: 'other',
      tool: 'Tool',
      target: '',
      input: {},
      output: '',
      outcome: 'ok',
      startMs: 0,
      endMs: 0,
      ...step,
    })),
    messages: [],
    reply: '',
    changes: [],
    observations: [],
    pageEvents: [],
    checks: [],
    withheld: [],
    reaches: [],
    ...rest,
  }
}
