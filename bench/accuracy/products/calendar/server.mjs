import { serve } from './serve.mjs'

await serve('calendar', {
  free_slots: {
    description: 'The free hours of a day.',
    input: { day: { type: 'string' } },
    run: ({ day }) => [`${day}T10:00`, `${day}T14:00`],
  },
  book: {
    description: 'Books a meeting.',
    input: { title: { type: 'string' }, start: { type: 'string' } },
    run: ({ title, start }) => `Booked "${title}" at ${start}`,
  },
})
