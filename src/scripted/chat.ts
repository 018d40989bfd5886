import { argumentsText, openAiError, outputSchemaOf, plainResult, sendJson, type Protocol } from './protocol.ts'

interface Message {
  role: string
  content?: string | { text?: string }[] | null
  tool_calls?: { id: string; function: { name: string } }[]
  tool_call_id?: string
}
interface Body {
  model: string
  stream?: boolean
  messages: Message[]
  tools?: { function: { name: string; parameters?: object } }[]
}

/** OpenAI's Chat Completions API, which DeepSeek, Ollama and llama.cpp speak too. */
export const chat: Protocol<Body> = {
  path: /\/chat\/completions$/,

  read({ model, messages, tools = [] }) {
    const from = (...roles: string[]): Message[] => messages.filter(({ role }) => roles.includes(role))
    const calls = messages.flatMap((message) => message.tool_calls ?? [])
    const names = new Map(calls.map((call) => [call.id, call.function.name]))
    return {
      model,
      system: from('system', 'developer').flatMap(textsOf).join('\n'),
      messages: from('user').flatMap(textsOf),
      turn: from('assistant').length,
      tools: tools.map((tool) => tool.function.name),
      results: from('tool').map((result) =>
        plainResult(names.get(result.tool_call_id ?? ''), textsOf(result).join('\n')),
      ),
      outputSchema: outputSchemaOf(tools.map((tool) => tool.function)),
    }
  },

  write(response, { id, say, calls, usage, cutOff }, { model, stream }) {
    const toolCalls = calls.map(({ name, input }, index) => ({
      index,
      id: `call_${id}_${index}`,
      type: 'function',
      function: { name, arguments: argumentsText(input) },
    }))
    const message = { role: 'assistant', content: say ?? null, tool_calls: calls.length > 0 ? toolCalls : undefined }
    const completion = {
      id: `chatcmpl-${id}`,
      object: stream ? 'chat.completion.chunk' : 'chat.completion',
      created: Math.floor(Date.now() / 1000),
      model,
      choices: [
        {
          index: 0,
          [stream ? 'delta' : 'message']: message,
          finish_reason: cutOff ? 'length' : calls.length > 0 ? 'tool_calls' : 'stop',
        },
      ],
      usage: { prompt_tokens: usage.input, completion_tokens: usage.output, total_tokens: usage.input + usage.output },
    }
    if (!stream) return sendJson(response, 200, completion)
    response.writeHead(200, { 'content-type': 'text/event-stream' })
    response.end(`data: ${JSON.stringify(completion)}\n\ndata: [DONE]\n\n`)
  },

  errorBody: openAiError,
}

function textsOf({ content }: Message): string[] {
  return typeof content === 'string' ? [content] : (content ?? []).flatMap(({ text }) => text ?? [])
}
