import type { SavedRoom } from '../../../src/record/store.ts'
import { folder } from '../../support/folder.ts'
import { sketchRecord, type StepSketch } from '../../support/record.ts'

export const SKILL = `---
name: greeter
description: Greet people warmly.
---
Run \`greet hello NAME --style loud\`.
Then call \`archive\`, and see references/tones.md and references/gone.md.
\`greet lint\` exits with status 1 when it finds a rude word.
Preview it with \`glow card.md\`.
`

export const skill = (name: string, description = '') => ({
  name,
  description,
  source: `skills/${name}`,
  path: `/bundle/skills/${name}`,
})
export const opens = (name = 'greeter'): StepSketch => ({ kind: 'skill', tool: 'Skill', target: name })
export const mcp = (
  tool: string,
  input: Record<string, unknown>,
  output: string,
  outcome: StepSketch['outcome'] = 'ok',
): StepSketch => ({ kind: 'mcp', tool: `mcp:cards/${tool}`, input, output, outcome })

/** A saved room of a product with a skill, a CLI and an MCP server. */
export function savedRoom(sketch: Parameters<typeof sketchRecord>[0], files: Record<string, string> = {}): SavedRoom {
  const dir = folder({
    'surface/skills/greeter/SKILL.md': SKILL,
    'surface/skills/greeter/references/tones.md': '# Tones\n',
    'surface/skills/greeter/scripts/card.py': 'print(1 / 0)\n',
    'surface/skills/invoices/SKILL.md': '---\nname: invoices\ndescription: Write invoices.\n---\n',
    ...files,
  })
  const tools = [
    { server: 'cards', name: 'send', description: 'Sends a card. size is "huge" or "small".', inputSchema: {} },
  ]
  return {
    dir,
    record: sketchRecord({
      ...sketch,
      given: { skills: [skill('greeter')], cli: ['greet'], mcp: tools, ...sketch.given },
    }),
  }
}
