import { outputSchemaOf, plainResult, sendJson, type Protocol } from './protocol.ts'

interface Part {
  text?: string
  functionResponse?: { name: string; response: { content?: unknown } }
}
interface Body {
  systemInstruction?: { parts: Part[] }
  contents: { role: string; parts: Part[] }[]
  tools?: { functionDeclarations?: { name: string; parameters?: object; parametersJsonSchema?: object }[] }[]
}

const STATUSES: Record<number, string> = {
  400: 'INVALID_ARGUMENT',
  401: 'UNAUTHENTICATED',
  403: 'PERMISSION_DENIED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
  503: 'UNAVAILABLE',
}

/** Gemini's generateContent. */
export const gemini: Protocol<Body> = {
  path: /\/models\/([^/]+):generateContent$/,

  read({ systemInstruction, contents, tools = [] }, path) {
    const texts = (parts: Part[] = []): string[] => parts.flatMap(({ text }) => text ?? [])
    const heard = contents.filter(({ role }) => role !== 'model').flatMap(({ parts }) => parts)
    const declared = tools.flatMap((tool) => tool.functionDeclarations ?? [])
    return {
      model: this.path.exec(path)?.[1] ?? '',
      system: texts(systemInstruction?.parts).join('\n'),
      messages: texts(heard),
      turn: contents.filter(({ role }) => role === 'model').length,
      tools: declared.map(({ name }) => name),
      results: heard
        .flatMap((part) => part.functionResponse ?? [])
        .map(({ name, response }) => plainResult(name, String(response.content ?? JSON.stringify(response)))),
      outputSchema: outputSchemaOf(declared.map((tool) => ({ parameters: tool.parametersJsonSchema, ...tool }))),
    }
  },

  write(response, { id, say, calls, usage, cutOff }) {
    const parts = [
      ...(say ? [{ text: say }] : []),
      ...calls.map(({ name, input }) => ({ functionCall: { name, args: input }, thoughtSignature: id })),
    ]
    sendJson(response, 200, {
      responseId: id,
      candidates: [{ index: 0, content: { role: 'model', parts }, finishReason: cutOff ? 'MAX_TOKENS' : 'STOP' }],
      usageMetadata: {
        promptTokenCount: usage.input,
        candidatesTokenCount: usage.output,
        totalTokenCount: usage.input + usage.output,
      },
    })
  },

  errorBody: (code, message) => ({ error: { code, message, status: STATUSES[code] ?? 'INTERNAL' } }),
}
