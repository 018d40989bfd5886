import { expect, test } from 'vitest'
import { outline } from '../../../src/fix/map/outline.ts'

test.each([
  [
    'typescript',
    "import a from 'a'\n/** Émile 😀 */\nexport class Cart {\n  add(n: number): void {\n    work()\n  }\n}\nexport const twice = (n) => work(n)\nfunction own() { work() }\nexport { own as shown }",
    'export class Cart {\n  add(n: number): void {…}\n}\nexport const twice = (n) => {…}\nfunction own() {…}\nexport { own as shown }',
    ['Cart', 'twice', 'shown'],
  ],
  ['tsx', 'export function Page() {\n  return <p>{work()}</p>\n}', 'export function Page() {…}', ['Page']],
  [
    'javascript',
    'function a() { work() }\nmodule.exports = { a, b: 1 }\nexports.c = 2',
    'function a() {…}\nmodule.exports = { a, b: 1 }\nexports.c = 2',
    ['a', 'b', 'c'],
  ],
  [
    'python',
    'import os\nRATE = 2\nclass Cart:\n    """A cart."""\n    @property\n    def total(self):\n        """Adds up."""\n        return work()\ndef _own():\n    work()\n',
    'RATE = 2\nclass Cart:\n    @property\n    def total(self):\n        …\ndef _own():\n    …',
    ['RATE', 'Cart'],
  ],
  [
    'go',
    'package cart\nimport "fmt"\ntype Cart struct{ n int }\n// Total adds up.\nfunc (c Cart) Total() int {\n\treturn work()\n}\n',
    'package cart\ntype Cart struct{ n int }\nfunc (c Cart) Total() int {…}',
    ['Cart', 'Total'],
  ],
  [
    'rust',
    'use std::fs;\n/// A cart.\npub struct Cart;\nimpl Cart {\n    pub fn total(&self) -> i32 {\n        work()\n    }\n}\n',
    'pub struct Cart;\nimpl Cart {\n    pub fn total(&self) -> i32 {…}\n}',
    ['Cart'],
  ],
] as const)('outlines %s', async (grammar, text, signatures, defines) => {
  const found = await outline(grammar, text)
  expect(found).toMatchObject({ signatures, defines })
  expect(found.skeleton).not.toContain('work')
  expect(found.uses.split(' ')).toContain('work')
})

test('a skeleton keeps documentation, and drops long values', async () => {
  const text = `TABLE = [${'1, '.repeat(100)}]\ndef total():\n    """Adds up."""\n    return 1\n`
  expect((await outline('python', text)).skeleton).toBe('TABLE = […]\ndef total():\n    """Adds up."""\n    …')
})

test('a syntax error costs only its own part', async () => {
  const text = 'export function broken() {\n  return )\n}\nexport function fine() {\n  return 1\n}\n'
  expect((await outline('typescript', text)).defines).toContain('fine')
})
