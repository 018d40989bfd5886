// Each provider's own SDK checks the shapes, so what it reads back is what the provider would send.
import { describe, expect, onTestFinished, test } from 'vitest'
import { chooseModel } from '../../src/agent/builtin/providers.ts'
import { startScriptedModel, type Answer } from '../../src/scripted/index.ts'

const request = { prompt: [{ role: 'user' as const, content: [{ type: 'text' as const, text: 'Hi.' }] }] }
const answer = { say: 'On it.', calls: [{ read: 'a' }], usage: { input: 7, output: 3 } }
const parts = [
  { type: 'text', text: 'On it.' },
  { type: 'tool-call', toolName: 'Read', input: '{"file_path":"a"}' },
]
const ending = {
  finishReason: { unified: 'tool-calls' },
  usage: { inputTokens: { total: 7 }, outputTokens: { total: 3 } },
}

async function answering(name: string, given: Answer) {
  const server = await startScriptedModel({ script: () => given })
  onTestFinished(() => server.close())
  const { provider, model, apiKey, baseURL } = chooseModel(`${name}/m`, server.env)
  return { model: await provider.load(model, { apiKey, baseURL }), requests: server.requests }
}

describe.each(['anthropic', 'openai', 'gemini', 'deepseek', 'openai-compatible'])('%s', (name) => {
  test('text, calls and usage', async () => {
    const { model, requests } = await answering(name, answer)
    expect(await model.doGenerate(request)).toMatchObject({
      content: expect.arrayContaining(parts.map((part) => expect.objectContaining(part))),
      ...ending,
    })
    expect(requests).toMatchObject([{ model: 'm', messages: ['Hi.'], turn: 0 }])
  })

  test('an answer that is cut off', async () => {
    const { model } = await answering(name, { say: 'On', cutOff: true })
    expect((await model.doGenerate(request)).finishReason.unified).toBe('length')
  })

  test('an error', async () => {
    const { model } = await answering(name, { error: 429, message: 'Slow down.' })
    await expect(model.doGenerate(request)).rejects.toMatchObject({ statusCode: 429, message: 'Slow down.' })
  })
})

test.each(['anthropic', 'openai-compatible'])('%s streams', async (name) => {
  const { stream } = await (await answering(name, answer)).model.doStream(request)
  const heard = []
  for await (const part of stream)
    if (['text-delta', 'tool-call', 'finish', 'error'].includes(part.type)) heard.push(part)
  expect(heard).toMatchObject([{ delta: 'On it.' }, parts[1], ending])
})
