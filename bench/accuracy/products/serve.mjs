// The least that an MCP server over stdio needs, so that these products have no dependencies.
import { createInterface } from 'node:readline'

export async function serve(name, tools) {
  const methods = {
    initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name, version: '1.0.0' } }),
    'tools/list': () => ({
      tools: Object.entries(tools).map(([tool, { description, input }]) => ({ name: tool, description, inputSchema: { type: 'object', properties: input } })),
    }),
    'tools/call': ({ name: tool, arguments: input }) => {
      try {
        const answer = tools[tool].run(input ?? {})
        return { content: [{ type: 'text', text: typeof answer === 'string' ? answer : JSON.stringify(answer) }] }
      } catch (error) {
        return { isError: true, content: [{ type: 'text', text: error.message }] }
      }
    },
  }
  for await (const line of createInterface({ input: process.stdin })) {
    const { id, method, params } = JSON.parse(line)
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: methods[method]?.(params) ?? {} }))
  }
}
