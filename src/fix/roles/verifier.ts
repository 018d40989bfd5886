import pLimit from 'p-limit'
import { z } from 'zod'
import { serveMcp, type ServedMcp } from '../../mcp/serve.ts'
import { describeGate, type GateResult } from '../gates/result.ts'
import { runGates } from '../gates/run.ts'
import type { Run } from '../run.ts'
import { iterationFolder } from '../state.ts'
import { describeConcern, type Concern } from '../verify/concern.ts'
import { ask } from './ask.ts'
import { bullets, excerpt, modeSection, redLogs, sections, stepSections, taskSections } from './prompt.ts'

const rulingSchema = z.object({
  verdict: z.enum(['accept', 'reject']),
  reasons: z.array(z.string()).describe('Each with its evidence. A rejection goes to the builder word for word'),
})

const DIFF_CHARACTERS = 120_000
const MOST_FLAGS = 100

/** It is told nothing that the builder said: only what the builder did. */
export async function askVerifier(
  run: Run,
  { diff, results, flags }: { diff: string; results: GateResult[]; flags: Concern[] },
): Promise<z.infer<typeof rulingSchema>> {
  const folder = iterationFolder(run.state)
  const unlisted = flags.length > MOST_FLAGS ? [`${flags.length - MOST_FLAGS} more are not listed.`] : []
  const prompt = sections({
    ...taskSections(run),
    ...modeSection(run),
    ...stepSections(run),
    'Gates, run by code on a fresh checkout': bullets(results.map(describeGate)) || 'There are none.',
    'Flags raised by code: rule on each': bullets([...flags.slice(0, MOST_FLAGS).map(describeConcern), ...unlisted]),
    'Diff from the base': excerpt(diff, DIFF_CHARACTERS, `${folder}/from-base.diff`),
  })
  await run.workshop.checkOut(run.state.head)
  const gates = await serveGates(run, `${folder}/rerun`)
  const question = { role: 'verifier', brief: 'verifier', file: `${folder}/verifier`, answer: rulingSchema } as const
  return ask(run, { ...question, prompt, mcp: { gates } }).finally(gates.close)
}

/** The verifier's own shell cannot write, and many gates must. */
async function serveGates(run: Run, folder: string): Promise<ServedMcp> {
  const oneAtATime = pLimit(1)
  const rerun = async (): Promise<{ content: { type: 'text'; text: string }[] }> => {
    const results = await runGates(run, run.state.head, folder)
    const text = `${bullets(results.map(describeGate))}\n\n${await redLogs(run, results)}`
    return { content: [{ type: 'text', text }] }
  }
  const served = await serveMcp(async (transport) => {
    const { McpServer } = await import('@modelcontextprotocol/sdk/server/mcp.js')
    const server = new McpServer({ name: 'gates', version: '1' })
    const description = 'Runs every gate again on a fresh checkout of the candidate.'
    server.registerTool('run_gates', { description }, () => oneAtATime(rerun))
    await server.connect(transport)
  })
  return { url: served.url, close: () => served.close().then(() => oneAtATime(() => {})) }
}
