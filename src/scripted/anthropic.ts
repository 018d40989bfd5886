import { sendEvents, sendJson, type Protocol } from './protocol.ts'
import type { Conversation } from './script.ts'

type Content = string | Block[]
interface Block {
  type: string
  id?: string
  name?: string
  text?: string
  input?: unknown
  tool_use_id?: string
  content?: Content
  is_error?: boolean
}
interface Body {
  model: string
  stream?: boolean
  system?: Content
  messages: { role: string; content: Content }[]
  tools?: { name: string; input_schema?: Conversation['outputSchema'] }[]
}

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  403: 'permission_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
}

/** Anthropic's Messages API. */
export const anthropic: Protocol<Body> = {
  path: /\/messages$/,

  read({ model, system = '', messages, tools = [] }) {
    const from = (role: string): Block[] => messages.filter((m) => m.role === role).flatMap((m) => blocks(m.content))
    const names = new Map(from('assistant').map((block) => [block.id, block.name]))
    return {
      model,
      system: textOf([...blocks(system), ...from('system')]),
      messages: from('user').flatMap((block) => block.text ?? []),
      turn: messages.filter((message) => message.role === 'assistant').length,
      tools: tools.map((tool) => tool.name),
      results: from('user')
        .filter((block) => block.type === 'tool_result')
        .map((block) => ({
          tool: names.get(block.tool_use_id) ?? '',
          text: textOf(block.content ?? ''),
          isError: block.is_error === true,
        })),
      outputSchema: tools.find((tool) => ['StructuredOutput', 'submit_report'].includes(tool.name))?.input_schema,
    }
  },

  write(response, { id, say, calls, usage, cutOff }, { model, stream }) {
    const content: Block[] = [
      ...(say ? [{ type: 'text', text: say }] : []),
      ...calls.map((call, index) => ({ type: 'tool_use', id: `toolu_${id}_${index}`, ...call })),
    ]
    const stop = {
      stop_reason: cutOff ? 'max_tokens' : calls.length > 0 ? 'tool_use' : 'end_turn',
      stop_sequence: null,
    }
    const tokens = { input_tokens: usage.input, output_tokens: usage.output }
    const message = { id: `msg_${id}`, type: 'message', role: 'assistant', model, usage: tokens }
    if (!stream) return sendJson(response, 200, { ...message, ...stop, content })
    sendEvents(response, [
      { type: 'message_start', message: { ...message, content: [], usage: { ...tokens, output_tokens: 1 } } },
      ...content.flatMap(blockEvents),
      { type: 'message_delta', delta: stop, usage: tokens },
      { type: 'message_stop' },
    ])
  },

  errorBody: (status, message) => ({ type: 'error', error: { type: ERROR_TYPES[status] ?? 'api_error', message } }),
}

function blockEvents(block: Block, index: number): { type: string; [key: string]: unknown }[] {
  const [empty, delta] =
    block.type === 'text'
      ? [{ text: '' }, { type: 'text_delta', text: block.text }]
      : [{ input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(block.input) }]
  return [
    { type: 'content_block_start', index, content_block: { ...block, ...empty } },
    { type: 'content_block_delta', index, delta },
    { type: 'content_block_stop', index },
  ]
}

function blocks(content: Content): Block[] {
  return typeof content === 'string' ? [{ type: 'text', text: content }] : content
}

function textOf(content: Content): string {
  return blocks(content)
    .flatMap((block) => block.text ?? [])
    .join('\n')
}
