import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js'

/** The words of an MCP tool's result. What is not text is named. */
export function mcpText({ content, structuredContent }: Pick<CallToolResult, 'content' | 'structuredContent'>): string {
  const parts = content.map((part) => {
    if (part.type === 'text') return part.text
    if (part.type === 'resource_link') return part.uri
    return part.type === 'resource' && 'text' in part.resource ? part.resource.text : `[${part.type}]`
  })
  return parts.length === 0 && structuredContent ? JSON.stringify(structuredContent) : parts.join('\n')
}
