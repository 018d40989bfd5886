import type {
  LanguageModelV3Content,
  LanguageModelV3Message,
  LanguageModelV3ToolResultOutput,
  LanguageModelV3ToolResultPart,
} from '@ai-sdk/provider'
import { isObject, parseArguments, type ToolCall, type ToolResult } from '../tools/tool.ts'

type AssistantPart = Extract<LanguageModelV3Message, { role: 'assistant' }>['content'][number]

/** What the model said, as it must be sent back: reasoning and its signatures too, or a provider refuses the next call. */
export function assistantMessage(content: LanguageModelV3Content[]): LanguageModelV3Message {
  const parts = content.flatMap((part): AssistantPart[] => {
    const providerOptions = part.providerMetadata
    if (part.type === 'reasoning' || (part.type === 'text' && part.text.trim())) {
      return [{ type: part.type, text: part.text, providerOptions }]
    }
    if (part.type !== 'tool-call') return []
    const { toolCallId, toolName } = part
    const input = parseArguments(part.input)
    return [{ type: 'tool-call', toolCallId, toolName, input: isObject(input) ? input : {}, providerOptions }]
  })
  // Providers refuse an empty message.
  return { role: 'assistant', content: parts.length > 0 ? parts : [{ type: 'text', text: '(no reply)' }] }
}

export function resultPart(
  { id, name }: ToolCall,
  result: ToolResult,
  showsPictures = false,
): LanguageModelV3ToolResultPart {
  const pictures = (showsPictures && result.pictures) || []
  const output: LanguageModelV3ToolResultOutput =
    pictures.length > 0
      ? {
          type: 'content',
          value: [
            { type: 'text', text: result.output },
            ...pictures.map((picture) => ({ type: 'image-data' as const, ...picture })),
          ],
        }
      : { type: result.outcome === 'ok' ? 'text' : 'error-text', value: result.output }
  return { type: 'tool-result', toolCallId: id, toolName: name, output }
}
