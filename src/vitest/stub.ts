import type { ScenarioTest } from './messages.ts'

/** JavaScript that stands for a scenario where Vitest parses test files without running them: `list` and `related`. */
export function stubFor(
  { name, tags, line }: ScenarioTest,
  source: string,
  path: string,
): { code: string; map: string } {
  const code = `${'\n'.repeat(line - 1)}test(${JSON.stringify(name)}, { tags: ${JSON.stringify(tags)} }, () => {})\n`
  // Each line of the stub maps to the same line of the Markdown.
  const mappings = ['AAAA', ...Array<string>(line).fill('AACA')].join(';')
  return { code, map: JSON.stringify({ version: 3, sources: [path], sourcesContent: [source], names: [], mappings }) }
}
