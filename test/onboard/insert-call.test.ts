import { expect, test } from 'vitest'
import { insertCall } from '../../src/onboard/init/insert-call.ts'

const CALL = ['qualityLoop({', '  // note', '})']
const IMPORT = "import { qualityLoop } from 'quality-loop'"

test('keeps tabs, line ends, comments and a directive as they were', () => {
  const config = (imports: string[], settings: string[]) =>
    [
      '\uFEFF/// <reference types="vitest" />',
      ...imports,
      'export default defineConfig({',
      '  ',
      '\ttest: {',
      ...settings,
      '\t\tglobals: true // mine',
      '\t}',
      '});',
      '',
    ].join('\r\n')
  const added = [
    '\t\tprojects: [',
    "\t\t\t{ extends: true, test: { name: 'unit' } },",
    '\t\t\tqualityLoop({',
    '\t\t\t\t// note',
    '\t\t\t}),',
    '\t\t],',
  ]
  expect(insertCall(config([], []), CALL)).toBe(config([IMPORT], added))
})

test.for([
  ['export default {}', 2],
  ['\uFEFFexport default { test: {} }', 2],
  ["export default { base: '🙂', test: { name: 'mine' } }", 2],
  ["export default { test: { projects: [...['a', 'b']] } }", 3],
] as const)('adds to %s', ([text, projects]) => {
  const body = insertCall(text, CALL)!.replace(IMPORT, '').replace('export default', 'return')
  const { test: settings } = new Function('qualityLoop', body)(() => 'ours')
  expect(settings.projects).toContain('ours')
  expect(settings.projects).toHaveLength(projects)
})
