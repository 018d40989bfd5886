import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { parseArgs } from 'node:util'

const BOOK = 'notebook.json'
const options = { tag: { type: 'string' }, help: { type: 'boolean' } }
const { values, positionals } = attempt(() => parseArgs({ options, allowPositionals: true }))
const [command, text] = positionals
const load = () => (existsSync(BOOK) ? JSON.parse(readFileSync(BOOK, 'utf8')) : fail('there is no notebook here'))

if (values.help || !command) console.log('usage: notes init | add TEXT [--tag TAG] | list [--tag TAG] | export FILE')
else if (command === 'init') writeFileSync(BOOK, '[]')
else if (command === 'add') {
  const notes = [...load(), { text, tag: values.tag }]
  writeFileSync(BOOK, JSON.stringify(notes))
  console.log(`Added note ${notes.length}`)
} else if (command === 'list') {
  for (const note of load()) if (!values.tag || note.tag === values.tag) console.log(`${note.text} [${note.tag ?? ''}]`)
} else if (command === 'export') {
  const lines = load().map((note) => `- ${note.text}\n`)
  writeFileSync(text, lines.join(''))
  console.log(`Exported ${lines.length} notes to ${text}`)
} else fail(`unknown command '${command}'`)

function attempt(work) {
  try {
    return work()
  } catch (error) {
    return fail(error.message.split('. ')[0])
  }
}

function fail(message) {
  console.error(`notes: ${message}`)
  process.exit(1)
}
