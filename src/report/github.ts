import { appendFile } from 'node:fs/promises'
import type { Config } from '../config/resolve.ts'
import { meetsFailOn } from '../findings/gate.ts'
import type { Findings } from '../findings/published.ts'
import { shelves, type Place } from '../findings/select.ts'
import { findingsMarkdown } from './findings-markdown.ts'
import { inRepository, locate } from './locate.ts'
import { plain } from './plain.ts'
import { findingLine, headline, problemsOf, someOf } from './words.ts'

// GitHub drops a summary of more than 1 MiB.
const MOST_SUMMARY_BYTES = 1_000_000

/** Under GitHub Actions, annotates the lines to fix and adds FINDINGS.md to the job's summary. */
export async function tellGitHub(config: Pick<Config, 'root' | 'failOn'>, run: Findings): Promise<void> {
  const { GITHUB_ACTIONS, GITHUB_STEP_SUMMARY } = process.env
  if (GITHUB_ACTIONS !== 'true') return
  // The runner reads commands from both streams, and stdout may be carrying JSON.
  process.stderr.write(annotations(config, run).join(''))
  if (!GITHUB_STEP_SUMMARY) return
  const whole = findingsMarkdown(run)
  const short = `# Findings\n\n${headline(run)}. There is too much to show here: see FINDINGS.md.\n`
  await appendFile(GITHUB_STEP_SUMMARY, Buffer.byteLength(whole) <= MOST_SUMMARY_BYTES ? whole : short)
}

function annotations(config: Pick<Config, 'root' | 'failOn'>, run: Findings): string[] {
  const tool = run.scripted ? 'quality-loop (scripted model)' : 'quality-loop'
  const { open, unverified } = shelves(run)
  return [
    ...run.errors.map(({ file, line, message }) =>
      command('error', `${tool}: not loaded`, message, { file: inRepository(file, config.root), line }),
    ),
    ...problemsOf({ ...run, errors: [] }).map(({ what, who, why }) =>
      command('error', `${tool}: ${what}`, `${someOf(who, 10)}: ${why}`),
    ),
    ...[...open, ...unverified].map((cause) => {
      const [first] = cause
      const mild = first.severity === 'low' || !first.verified ? 'notice' : 'warning'
      const level = cause.some((finding) => meetsFailOn(config, finding)) ? 'error' : mild
      const text = `${findingLine(first)}\nFixed when: ${first.confirm}`
      return command(level, `${tool}: ${first.id}`, text, locate(first, run, config.root))
    }),
  ]
}

function command(level: string, title: string, message: string, place?: Place): string {
  const escape = (text: string, special: RegExp): string => plain(text).replace(special, encodeURIComponent)
  const properties = Object.entries({ ...place, title }).map(
    ([key, value]) => `${key}=${escape(`${value}`, /[%\n:,]/g)}`,
  )
  return `::${level} ${properties.join(',')}::${escape(message, /[%\n]/g)}\n`
}
