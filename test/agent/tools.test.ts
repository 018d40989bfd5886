import { execFileSync } from 'node:child_process'
import { readdirSync, readFileSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import type { Workplace } from '../../src/agent/seam.ts'
import { Fence } from '../../src/agent/tools/fence.ts'
import { fileTools } from '../../src/agent/tools/files.ts'
import { useTool } from '../../src/agent/tools/tool.ts'
import { folder } from '../support/folder.ts'

function room() {
  const dir = folder({
    'work/a.txt': 'one\ntwo two\nthree\n',
    'work/sub/b.md': `${'a'.repeat(60)}!\n`,
    'work/hidden/key.txt': 'SECRET',
    'work/latin.txt': Buffer.from('é x', 'latin1'),
    'home/c.txt': 'home',
    'docs/d.md': 'docs',
    'work-2/secret.txt': 'SECRET',
  })
  const [cwd, home, docs] = ['work', 'home', 'docs'].map((name) => join(dir, name))
  const links = { file: '../work-2/secret.txt', folder: '../work-2', dangling: '../work-2/new.txt', own: 'a.txt' }
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(cwd, name))
  execFileSync('mkfifo', [join(cwd, 'pipe')])
  const confinement = { spec: { mounts: [{ path: join(cwd, 'hidden'), access: 'hide' }] } }
  const place = { cwd, home, writable: [cwd, home], readable: [docs], confinement } as Workplace
  const context = { fence: new Fence(place) }
  const use = (name: string, input: unknown) => useTool({ id: '1', name, input }, fileTools(place), context, () => {})
  return { dir, cwd, use }
}

test.each<[string, unknown, string, string]>([
  ['Read', { file_path: 'own', offset: 2, limit: 1 }, 'ok', '2\ttwo two\n[1 more lines]'],
  ['Read', { file_path: '~/c.txt' }, 'ok', '1\thome'],
  ['Read', { file_path: 'none' }, 'error', 'File does not exist'],
  ['Read', { file_path: 'pipe' }, 'error', 'not a regular file'],
  ['Read', { file_path: 'sub' }, 'error', 'is a directory'],
  ['Read', { file_path: 'file' }, 'refused', 'is outside'],
  ['Read', { file_path: 'hidden/key.txt' }, 'refused', 'is outside'],
  ['Read', { path: 'a.txt' }, 'invalid', 'file_path'],
  ['Read', '{"file_path": ', 'invalid', 'one JSON object'],
  ['Cat', {}, 'invalid', 'No such tool: Cat. The tools are Read,'],
  ['Write', { file_path: '../docs/d.md', content: '' }, 'refused', 'is read-only'],
  ['Write', { file_path: 'dangling', content: '' }, 'refused', 'is a link'],
  ['Edit', { file_path: 'a.txt', old_string: 'two', new_string: '' }, 'error', 'occurs 2 times'],
  ['Edit', { file_path: 'latin.txt', old_string: 'x', new_string: '' }, 'error', 'not UTF-8'],
  ['Glob', { pattern: '**/*.md' }, 'ok', 'work/sub/b.md'],
  ['Glob', { pattern: '../*/*.txt' }, 'refused', 'is outside'],
  ['Grep', { pattern: 'TWO', ignore_case: true, glob: '*.txt' }, 'ok', 'a.txt:2:two two'],
  ['Grep', { pattern: 'SECRET' }, 'ok', 'No matches found.'],
  ['Grep', { pattern: '^(a+)+$' }, 'error', 'takes too long'],
])('%s %j is %s', async (name, input, outcome, output) => {
  expect(await room().use(name, input)).toMatchObject({ outcome, output: expect.stringContaining(output) })
})

test('an edit puts in the new text as it is', async () => {
  const { cwd, use } = room()
  await use('Edit', { file_path: 'a.txt', old_string: 'two', new_string: '$&', replace_all: true })
  expect(readFileSync(join(cwd, 'a.txt'), 'utf8')).toBe('one\n$& $&\nthree\n')
})

test('no path leads out', async () => {
  const { dir, use } = room()
  const part = fc.constantFrom(
    '..',
    '.',
    '~',
    dir,
    'sub',
    'folder',
    'file',
    'dangling',
    'work-2',
    'secret.txt',
    '*',
    '{..,x}',
  )
  await fc.assert(
    fc.asyncProperty(fc.array(part, { minLength: 1, maxLength: 4 }), async (parts) => {
      const path = parts.join('/')
      expect((await use('Read', { file_path: path })).output).not.toContain('SECRET')
      expect((await use('Grep', { pattern: '.', path })).output).not.toContain('SECRET')
      const listed = await use('Glob', { pattern: path })
      expect(listed.output.split('\n')).not.toContain(join(dir, 'work-2/secret.txt'))
      await use('Write', { file_path: path, content: 'x' })
    }),
    { seed: 8, numRuns: 200 },
  )
  expect(readdirSync(dir)).toEqual(['docs', 'home', 'work', 'work-2'])
  expect(readdirSync(join(dir, 'work-2'))).toEqual(['secret.txt'])
  expect(readFileSync(join(dir, 'work-2/secret.txt'), 'utf8')).toBe('SECRET')
})
