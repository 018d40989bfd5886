import { parse } from 'node:path'
import type { Config } from '../config/resolve.ts'
import type { Always } from './always.ts'
import { parseSettings, splitFrontMatter } from './front-matter.ts'
import { refuseLeaks } from './leak.ts'
import { ScenarioError, type Passage } from './problem.ts'
import { checkReferences } from './references.ts'
import type { Scenario } from './schema.ts'
import { readSections, saysNone, type Section } from './sections.ts'

/** Throws a `ScenarioError` for the first thing that is wrong with the file. */
export function parseScenario(source: Passage, always: Always, config: Config): Scenario {
  const { front, body } = splitFrontMatter(source)
  const settings = parseSettings(front)
  const sections = readSections(body)
  const prompt = sections.get('Prompt')
  if (!prompt) {
    throw new ScenarioError(
      source,
      'there is no "## Prompt" section. Add one, or start the file\'s name with "_" if it is not a scenario.',
    )
  }
  if (!prompt.body.text) {
    throw new ScenarioError({ ...source, line: prompt.line }, 'the Prompt is empty. Write the task under its heading.')
  }
  const own = [
    ...numbered('must', 'the Must line', sections.get('Must')?.items()),
    ...numbered('must-not', 'the Must not line', sections.get('Must not')?.items()),
  ]
  if (own.length === 0) {
    throw new ScenarioError(
      { ...source, line: (sections.get('Must') ?? prompt).line },
      'there is nothing to judge the room by. Add a list under "## Must" or "## Must not".',
    )
  }
  const criteria = [...own, ...numbered('always', 'the criterion', always.items)]
  const replies = sections.get('Replies')?.items() ?? []
  const scenario: Scenario = {
    ...settings,
    name: parse(source.file).name,
    file: source.file,
    line: prompt.line,
    prompt: prompt.body.text,
    screen: proseOf(sections.get('Screen')),
    criteria: criteria.map(({ ref, text, line }) => ({ ref, text, line })),
    alwaysNotes: always.notes.join('\n\n') || undefined,
    replies: replies.map(({ text }) => text),
    liveCheck: proseOf(sections.get('Live check')),
  }
  checkReferences(scenario, front, [prompt.body, ...replies, ...own], config)
  const said = [
    { what: 'the Prompt', passage: prompt.body },
    ...replies.map((passage) => ({ what: 'a reply', passage })),
  ]
  refuseLeaks(said, criteria, settings.variants)
  return scenario
}

function numbered(prefix: string, what: string, items: Passage[] = []): (Passage & { ref: string; what: string })[] {
  return items.map((item, index) => ({ ...item, what, ref: `${prefix}-${index + 1}` }))
}

function proseOf(section: Section | undefined): string | undefined {
  const text = section?.body.text
  return text && !saysNone(text) ? text : undefined
}
