import { setTimeout as sleep } from 'node:timers/promises'
import {
  APICallError,
  type LanguageModelV3,
  type LanguageModelV3CallOptions,
  type LanguageModelV3GenerateResult,
} from '@ai-sdk/provider'
import { messageOf } from '../../base/error.ts'
import { apiFailure } from '../failure.ts'
import type { AgentEvent, Turn } from '../seam.ts'
import type { Provider } from './providers.ts'

const CALL_TIMEOUT_MS = 5 * 60_000
const MOST_RETRIES = 10
const FIRST_WAIT_MS = 250
const LONGEST_WAIT_MS = 8000
/** A server that asks for a longer wait than this has run out of quota. */
const LONGEST_ASKED_WAIT_MS = 60_000

/** One model call, tried again while the failure may pass. Rejects with the last failure. */
export async function callModel(
  model: LanguageModelV3,
  request: LanguageModelV3CallOptions,
  { signal, onEvent }: { signal: AbortSignal; onEvent(event: AgentEvent): void },
): Promise<LanguageModelV3GenerateResult> {
  for (let retries = 0; ; retries++) {
    signal.throwIfAborted()
    const call = new AbortController()
    const stop = (): void => call.abort(new Error(`no answer came within ${CALL_TIMEOUT_MS / 60_000} minutes`))
    const timer = setTimeout(stop, CALL_TIMEOUT_MS)
    signal.addEventListener('abort', stop)
    try {
      return await model.doGenerate({ ...request, abortSignal: call.signal })
    } catch (error) {
      const failed = APICallError.isInstance(error) ? error : undefined
      const wait = (failed && askedWait(failed)) ?? backoff(retries)
      const mayPass = (call.signal.aborted || failed?.isRetryable) && wait <= LONGEST_ASKED_WAIT_MS
      if (signal.aborted || !mayPass || retries === MOST_RETRIES) throw error
      onEvent({ type: 'retry', status: failed?.statusCode })
      await sleep(wait, undefined, { signal })
    } finally {
      clearTimeout(timer)
      signal.removeEventListener('abort', stop)
    }
  }
}

export function modelFailure(error: unknown, { keys }: Provider): Turn {
  const failed = APICallError.isInstance(error) ? error : undefined
  // Gemini answers a bad key with 400.
  const status = failed?.responseBody?.includes('API_KEY_INVALID') ? 401 : failed?.statusCode
  return apiFailure(status, messageOf(error), { name: 'The builtin agent', mend: `Check ${keys[0]}.` })
}

function askedWait({ responseHeaders: headers = {}, responseBody: body = '' }: APICallError): number | undefined {
  // OpenAI's empty account and Gemini's daily quota come as a 429 too.
  if (/"insufficient_quota"|"quotaId":\s*"\w*PerDay/.test(body)) return Infinity
  const waits = [
    Number.parseFloat(headers['retry-after-ms'] ?? ''),
    Number.parseFloat(headers['retry-after'] ?? '') * 1000,
    // Gemini asks in the body.
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(body)?.[1]) * 1000,
  ]
  return waits.find((wait) => wait >= 0)
}

// The jitter keeps rooms that failed together from trying again together.
function backoff(retries: number): number {
  return Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** retries) * (0.5 + Math.random() / 2)
}
