import { join } from 'node:path'
import { saveText } from '../../src/base/disk.ts'
import type { RoomResult } from '../../src/findings/schema.ts'
import { saveRecord } from '../../src/record/store.ts'
import { writeReports, writeRoomReport } from '../../src/report/write.ts'
import { project, room, sighting } from '../findings/fixtures.ts'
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

export const HOSTILE = [
  '</script><script>globalThis.ran = true</script> <!-- "a" & ]]> $& | b',
  '# Heading',
  '```',
  '![picture](http://127.0.0.1:9/a.png) <img src=x onerror="globalThis.ran = true">',
  '::error::forged ##[error]forged \x1b[31mred\x1b]0;title\x07 \0 \ud800\r::stop-commands::x',
].join('\n')

/** A scripted run with `HOSTILE` wherever an agent or a product has a say, and all its reports. */
export async function hostileRun(root: string) {
  const { run, config } = project(root, { scripted: () => ({}), failOn: 'high' })
  const evidence = [{ source: 'step:1', quote: HOSTILE }]
  const said = { title: HOSTILE, detail: HOSTILE, confirm: HOSTILE, evidence }
  const measured = room({
    scripted: true,
    summary: HOSTILE,
    sightings: [sighting(said), sighting({ ...said, id: 'nowhere', severity: 'low', where: HOSTILE })],
    criteria: [{ ref: 'must-1', text: HOSTILE, result: 'unmet', evidence, note: HOSTILE }],
    reaches: [{ outcome: 'refused', step: 1, target: HOSTILE }],
  })
  const changes = [{ path: HOSTILE, change: 'changed' as const, form: 'text' as const, bytes: 1, diff: HOSTILE }]
  const record = await saveRoom(config.output, measured, { steps: [ran(HOSTILE, HOSTILE, 1)], reply: HOSTILE, changes })
  await writeRoomReport(config, measured, record)
  const views = await run([measured, room({ scenario: 'other', status: 'not-measured', reason: HOSTILE })], {
    errors: [{ scenario: 'bad', file: 'scenarios/bad.md', line: 3, message: HOSTILE }],
    notes: [HOSTILE],
  })
  await writeReports(config, views)
  return { config, views }
}
