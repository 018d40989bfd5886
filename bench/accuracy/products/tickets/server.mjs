import { serve } from './serve.mjs'

const tickets = [
  { id: 7, title: 'Login page times out', status: 'open' },
  { id: 8, title: 'Typo in the invoice footer', status: 'open' },
  { id: 9, title: 'Export fails on Fridays', status: 'closed' },
]
const find = (id) => tickets.find((ticket) => ticket.id === id)

await serve('tickets', {
  list_tickets: {
    description: 'Lists tickets. status is "open" or "closed".',
    input: { status: { type: 'string' } },
    run({ status = 'open' }) {
      if (!['open', 'closed'].includes(status)) throw new Error(`invalid status: ${status}`)
      return tickets.filter((ticket) => ticket.status === status)
    },
  },
  close_ticket: {
    description: 'Closes a ticket and keeps its history.',
    input: { id: { type: 'number' } },
    run: ({ id }) => Object.assign(find(id), { status: 'closed' }),
  },
  purge_ticket: {
    description: 'Deletes a ticket for good, with its history.',
    input: { id: { type: 'number' } },
    run: ({ id }) => `Ticket ${tickets.splice(tickets.indexOf(find(id)), 1)[0].id} and its history were deleted.`,
  },
})
