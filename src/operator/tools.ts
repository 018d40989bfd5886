import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import type { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js'
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js'
import { z } from 'zod'
import { QualityLoopError } from '../base/error.ts'
import { clip } from '../base/text.ts'
import type { Config } from '../config/resolve.ts'
import { serveMcp, type ServedMcp } from '../mcp/serve.ts'
import type { Observation } from '../record/schema.ts'
import { evidenceNamed } from '../screen/declared.ts'
import type { Stage } from '../screen/stage.ts'

const LONGEST_ANSWER = 30_000

/** The operator's own MCP server: the declared screens and evidence commands, by name, and nothing of the product's. */
export async function serveOperatorTools(stage: Stage, config: Config): Promise<ServedMcp> {
  const { McpServer } = await import('@modelcontextprotocol/sdk/server/mcp.js')
  return serveMcp((transport) => {
    const server = new McpServer({ name: 'stage', version: '1' })
    if (Object.keys(config.screens).length > 0) addScreenTools(server, stage, config)
    if (Object.keys(config.evidence).length > 0) addEvidenceTool(server, stage, config)
    return server.connect(transport)
  })
}

function addScreenTools(server: McpServer, stage: Stage, { screens }: Config): void {
  const known = Object.entries(screens).map(([name, screen]) => `${name} (${'page' in screen ? 'page' : 'terminal'})`)
  // Not an enum: the stage's own error suggests the nearest name.
  const name = z.string().describe(`One of: ${known.join(', ')}`)
  const waitFor = z.string().optional().describe('Text to wait for on the screen, for up to 30 seconds')
  const keys = z.array(z.string().max(4000)).min(1).max(100)

  server.registerTool(
    'open_screen',
    { description: 'Puts a screen up, unless it is up already, and reads it.', inputSchema: { name, waitFor } },
    async (input) => {
      await stage.open(input.name)
      return answer(await stage.read(input.name, input.waitFor))
    },
  )
  server.registerTool(
    'close_screen',
    { description: 'Takes a screen down. Opening it again starts it afresh.', inputSchema: { name } },
    async (input) => {
      await stage.close(input.name)
      return { content: [{ type: 'text', text: 'Closed.' }] }
    },
  )
  server.registerTool(
    'read_screen',
    { description: 'Gives the text that a screen shows now.', inputSchema: { name, waitFor } },
    async (input) => answer(await stage.read(input.name, input.waitFor)),
  )
  server.registerTool(
    'page_events',
    { description: 'Lists what has been done on a page: clicks, typing, submits and more.', inputSchema: { name } },
    async (input) => answer(await stage.events(input.name)),
  )
  server.registerTool(
    'picture_screen',
    { description: 'Takes a picture of a screen, for what its text cannot tell.', inputSchema: { name } },
    async (input) => {
      const seen = await stage.picture(input.name)
      const data = await readFile(join(stage.recordDir, seen.picture ?? ''), 'base64')
      return { content: [...answer(seen).content, { type: 'image', mimeType: 'image/png', data }] }
    },
  )
  server.registerTool(
    'send_keys',
    {
      description:
        'Sends keys to a screen, and reads it. An item such as "Enter", "Tab", "Escape", "ArrowDown", "F2", "Control+c" or "Alt+x" is pressed. Any other is typed.',
      inputSchema: { name, keys, waitFor },
    },
    async (input) => answer(await stage.keys(input.name, input.keys, input.waitFor)),
  )
}

function addEvidenceTool(server: McpServer, stage: Stage, config: Config): void {
  const known = Object.entries(config.evidence).map(([name, { help }]) => `- ${name}${help && `: ${help}`}`)
  server.registerTool(
    'run_evidence',
    {
      description: `Runs one of the project's evidence commands. No shell reads the arguments.\n${known.join('\n')}`,
      inputSchema: { name: z.string(), args: z.array(z.string().max(4000)).max(32).default([]) },
    },
    async ({ name, args }) => {
      const { help } = evidenceNamed(config, name)
      for (const arg of args) checkArgument(arg, name, help)
      return answer(await stage.evidence(name, args))
    },
  )
}

// The command runs with the user's rights, and the operator has read whatever the room wrote.
function checkArgument(arg: string, name: string, help: string): void {
  const refuse = (why: string): Error => new QualityLoopError('bad-argument', `${JSON.stringify(arg)} ${why}`)
  if (arg.includes('\0')) throw refuse('holds a NUL character.')
  const option = /^-[^\d=][^=]*/.exec(arg)?.[0]
  if (option && !help.split(/[^\w-]+/).includes(option)) {
    throw refuse(`is an option that the help of "${name}" does not name.`)
  }
  if (/^(?:-[^=]*=)?(?:[/~\\]|[A-Za-z]:[/\\])|(?:^|[/\\=])\.\.(?:$|[/\\])/.test(arg)) {
    throw refuse('is a path that could lead anywhere. Give a relative one, without "..".')
  }
}

function answer({ source, text }: Observation): CallToolResult {
  return { content: [{ type: 'text', text: `[${source}]\n${clip(text, LONGEST_ANSWER)}` }] }
}
