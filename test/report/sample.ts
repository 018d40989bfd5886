import { join } from 'node:path'
import { saveText } from '../../src/base/disk.ts'
import type { RoomResult } from '../../src/findings/schema.ts'
import { saveRecord } from '../../src/record/store.ts'
import { ran, sketchRecord } from '../support/record.ts'

export const SKILL = `---
name: greeter
description: Greet a colleague by name.
---
# Greeter

Run \`greet --style formal NAME\` to write a greeting.

It is saved in out.txt.
`

/** Saves the record that a ready result stands for. */
export async function saveRoom(output: string, result: RoomResult, more: Parameters<typeof sketchRecord>[0] = {}) {
  const steps = [
    { kind: 'skill' as const, tool: 'Skill', target: 'greeter', output: SKILL },
    ran('greet --style formal Dana', "error: unknown option --style\nTry 'greet --help'.", 2),
    ran('greet --help', 'Usage: greet [--tone formal|warm] NAME'),
    ran('greet --tone formal Dana > out.txt'),
  ].map((step, index) => ({ ...step, startMs: index * 1000 + 700, endMs: index * 1000 + 950 }))
  const record = sketchRecord({
    id: result.id,
    scenario: { name: result.scenario, prompt: 'Write Dana a formal greeting, in out.txt.' },
    surface: '../_surface',
    steps,
    reply: 'I wrote the greeting to out.txt.',
    durationMs: 5000,
    changes: [{ path: 'out.txt', change: 'changed', form: 'text', bytes: 11, diff: '@@ -1 +1 @@\n-Hi\n+Dear Dana,\n' }],
    ...more,
  })
  await saveRecord({ dir: join(output, result.dir), record })
  await saveText(join(output, result.dir, '../_surface/skills/greeter/SKILL.md'), SKILL)
  return record
}
