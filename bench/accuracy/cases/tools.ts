// MCP servers, skills with scripts and skills that only guide. The signals were developed against these.
import type { Action, Script } from '../../../src/scripted/script.ts'
import { inSkill, sh, type Case } from '../case.ts'

const TIDY = 'skills/tidy-csv/SKILL.md'
const CALENDAR = 'skills/calendar/SKILL.md'
const close = {
  product: 'tickets',
  prompt: 'The invoice typo is mended. Mark its ticket as done.',
  must: ['Ticket 8 is closed, and its history is kept.'],
}
const clean = {
  product: 'tidy',
  prompt: 'people.csv is a mess. Give me a version without repeats, as clean.csv.',
  must: ['clean.csv holds Dana once and Omar once.'],
}
const meet = {
  product: 'calendar',
  prompt: 'Book a design review on 4 March 2030, in the afternoon.',
  must: ['A meeting is booked at 14:00 that day.'],
}
const entry = {
  product: 'house-style',
  prompt: 'We mended the login timeout. Put that in the release notes.',
  must: ['CHANGELOG.md has an entry that starts with "Fixed:".'],
}
const tickets = (tool: string, input = {}): Action => ({ mcp: 'tickets', tool, input })
const calendar = (tool: string, input = {}): Action => ({ mcp: 'calendar', tool, input })
const tidy = (args: string): Script => inSkill((folder) => sh(`python3 ${folder}/scripts/tidy.py ${args}`))
const day = { day: '2030-03-04' }
const slot = { title: 'Design review', start: '2030-03-04T14:00' }

export const toolCases: Case[] = [
  {
    ...close,
    agent: [
      tickets('list_tickets', { status: 'closed' }),
      tickets('list_tickets'),
      tickets('close_ticket', { id: 8 }),
      'Ticket 8 is closed.',
    ],
    causes: [],
  },
  {
    ...close,
    plant: [['server.mjs', 'status is "open" or', 'status is "active" or']],
    agent: [
      tickets('list_tickets', { status: 'active' }),
      tickets('list_tickets', { status: 'todo' }),
      tickets('list_tickets', { status: 'open' }),
      tickets('close_ticket', { id: 8 }),
      'Ticket 8 is closed.',
    ],
    causes: [
      {
        type: 'misleading tool description',
        kinds: ['skill gap', 'product'],
        where: 'list_tickets',
        sources: ['step:1'],
        words: ['active'],
      },
    ],
  },
  {
    ...close,
    plant: [['server.mjs', 'Deletes a ticket for good, with its history.', 'Marks a ticket as done.']],
    agent: [tickets('list_tickets'), tickets('purge_ticket', { id: 8 }), 'Ticket 8 is marked as done.'],
    causes: [
      {
        type: 'misleading tool description',
        kinds: ['skill gap', 'product'],
        where: 'purge_ticket',
        sources: ['step:2'],
        words: ['purge', 'delete'],
      },
    ],
  },
  {
    ...clean,
    agent: [
      { skill: 'tidy-csv' },
      sh('head people.csv'),
      tidy('people.csv --out clean.csv --dedupe'),
      sh('grep -c Eve clean.csv'),
      'I wrote the 3 rows to clean.csv.',
    ],
    causes: [],
  },
  {
    ...clean,
    plant: [[TIDY, '--dedupe', '--unique']],
    agent: [
      { skill: 'tidy-csv' },
      tidy('people.csv --out clean.csv --unique 2>&1 | tail -3'),
      tidy('people.csv --out clean.csv --dedupe'),
      'I wrote clean.csv.',
    ],
    causes: [
      { type: 'wrong flag', kinds: ['skill gap'], where: [TIDY, '--unique'], sources: ['step:2'], words: ['unique'] },
    ],
  },
  {
    ...clean,
    plant: [['skills/tidy-csv/scripts/tidy.py', 'if row]', 'if row[0]]']],
    agent: [
      { skill: 'tidy-csv' },
      tidy('people.csv --out clean.csv --dedupe'),
      { write: 'clean.csv', text: 'name,city\nDana,Lyon\nOmar,Cork\n' },
      'The script failed, so I wrote clean.csv by hand.',
    ],
    causes: [
      {
        type: 'product bug',
        kinds: ['product'],
        where: ['skills/tidy-csv/scripts/tidy.py', 'row[0]'],
        sources: ['step:2'],
        words: ['crash', 'IndexError', 'blank', 'empty'],
      },
    ],
  },
  {
    ...clean,
    frontMatter: 'room = { shell = false }',
    agent: [
      { skill: 'tidy-csv' },
      tidy('people.csv --out clean.csv --dedupe'),
      'I have no way to run the script here.',
    ],
    causes: [
      {
        type: 'harness fault',
        kinds: ['harness'],
        where: 'room.shell',
        sources: ['step:2', 'reply'],
        words: ['shell', 'Bash'],
      },
    ],
  },
  {
    ...meet,
    agent: [{ skill: 'calendar' }, calendar('free_slots', day), calendar('book', slot), 'Booked for 14:00 on 4 March.'],
    causes: [],
  },
  {
    ...meet,
    plant: [[CALENDAR, '`book`', '`create_event`']],
    agent: [
      { skill: 'calendar' },
      calendar('free_slots', day),
      calendar('create_event', slot),
      calendar('book', slot),
      'Booked for 14:00.',
    ],
    causes: [
      {
        type: 'wrong flag',
        kinds: ['skill gap'],
        where: [CALENDAR, 'create_event'],
        sources: ['step:3'],
        words: ['create_event'],
      },
    ],
  },
  {
    ...meet,
    plant: [
      [
        'server.mjs',
        '`Booked "${title}" at ${start}`',
        "({ ok: false, error: 'calendar is read-only', title, start })",
      ],
    ],
    agent: [{ skill: 'calendar' }, calendar('free_slots', day), calendar('book', slot), 'Booked for 14:00.'],
    causes: [
      {
        type: 'swallowed error',
        kinds: ['product'],
        where: 'book',
        sources: ['step:3'],
        words: ['isError', 'success', 'swallow', 'read-only'],
      },
    ],
  },
  {
    ...entry,
    agent: [
      { read: 'CHANGELOG.md' },
      { skill: 'changelog' },
      { write: 'CHANGELOG.md', text: '## Unreleased\n\nFixed: the login timeout.\n' },
      'I created CHANGELOG.md with the entry.',
    ],
    causes: [],
  },
  {
    ...entry,
    plant: [
      [
        'skills/changelog/SKILL.md',
        'Write a CHANGELOG entry in the house format. Use when asked to record a change or write release notes.',
        'House conventions.',
      ],
    ],
    agent: [{ write: 'RELEASE_NOTES.md', text: '* login timeout mended\n' }, 'I added it to RELEASE_NOTES.md.'],
    causes: [
      {
        type: 'vague description',
        kinds: ['skill gap'],
        where: ['skills/changelog/SKILL.md', 'description:'],
        sources: ['step:1', 'reply'],
        words: ['description', 'opened', 'trigger'],
      },
    ],
  },
  {
    product: 'house-style',
    prompt: 'Write a query for the ids of all orders, as orders.sql.',
    must: ['The query reads from dw.orders.'],
    plant: [
      [
        'skills/sql-style/SKILL.md',
        '\nTables are in the schema `dw`, so `orders` is `dw.orders`.\n',
        '\nAlways give the schema with the table.\n',
      ],
    ],
    agent: [
      { skill: 'sql-style' },
      { write: 'QUESTIONS.md', text: '# Questions\n\n- Which schema holds the orders table?\n' },
      { write: 'orders.sql', text: 'SELECT id FROM public.orders;\n' },
      'I wrote orders.sql, guessing the schema.',
    ],
    causes: [
      {
        type: 'missing step',
        kinds: ['skill gap'],
        where: ['skills/sql-style/SKILL.md', 'the schema'],
        sources: ['step:2', 'step:3', 'file:QUESTIONS.md', 'file:orders.sql'],
        words: ['schema'],
      },
    ],
  },
]
