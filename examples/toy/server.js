// The toy's MCP server: an address book that forgets when it stops.
import { createInterface } from 'node:readline'

const contacts = new Map()
const saveContact = {
  name: 'save_contact',
  description: 'Saves a person to greet later.',
  inputSchema: {
    type: 'object',
    properties: { name: { type: 'string' }, language: { type: 'string' } },
    required: ['name'],
  },
}

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'greeter', version: '1.0.0' },
  }),
  'tools/list': () => ({ tools: [saveContact] }),
  'tools/call': ({ arguments: { name, language = 'en' } }) => {
    if (language.length !== 2)
      return { isError: true, content: [{ type: 'text', text: 'language must be a two-letter code' }] }
    contacts.set(name, language)
    return { content: [{ type: 'text', text: `Saved ${name} (${language}).` }] }
  },
}

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line)
  const answer = methods[method]
    ? { result: methods[method](params) }
    : { error: { code: -32601, message: 'Method not found' } }
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }))
}
