// Stands in for the model. It stores a fact, and answers the Reply from what the server finds.
import { roles, signalsAsFindings, turns, type Action } from 'quality-loop/scripted'

const memory = (tool: string, input: Record<string, unknown>): Action => ({ mcp: 'memory', tool, input })

const room = turns(
  memory('create_entities', {
    entities: [{ name: 'Dana', entityType: 'person', observations: ['Takes her tea black'] }],
  }),
  'I will remember that.',
  memory('search_nodes', { query: 'Dana' }),
  ({ last }) => (last.includes('tea black') ? 'Black.' : 'I do not know.'),
)

export const script = roles({ room, operator: signalsAsFindings() })
