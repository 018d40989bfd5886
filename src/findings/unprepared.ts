// What the task counted on and its settings never gave: a starting file, a repository, or the user's answer.
import { escapeRegExp } from '../base/text.ts'
import type { RoomRecord, Step, Withheld } from '../record/schema.ts'

const FILE_NAME = /(?<![\w/.:~-])[\w][\w./-]{0,200}\.[a-z]\w{0,4}\b/g
const NO_FILE = /no such file|does not exist/i
const OF_GIT = /\b(?:commit|branch|git|repository|repo|pull request)\b/i
const AFTER_ANSWER = /\b(?:after|once)\b.*\b(?:approv|confirm|answer|agree)/i

/** Call it once the checks have run. */
export function unpreparedIn(record: RoomRecord): Withheld[] {
  return [...missingFiles(record), ...missingRepository(record), ...missingReplies(record)]
}

export function mustAsk(record: RoomRecord): boolean {
  return musts(record).some((text) => /^asks?\b|\b(?:agent|it|and|first) asks?\b|QUESTIONS\.md/i.test(text))
}

/** A file that the Prompt names, which the agent went to read before it ran or wrote anything, and which never came. */
function missingFiles({ scenario, steps, changes }: RoomRecord): Withheld[] {
  const firstDeed = steps.findIndex((step) => !onlyLooks(step))
  const failed = steps.slice(0, firstDeed < 0 ? undefined : firstDeed).filter(({ output }) => NO_FILE.test(output))
  const isResult = (name: string): boolean =>
    changes.some(({ path }) => path.endsWith(name)) ||
    new RegExp(`\\b(?:create|write|save|put|make)\\b[^.]*${escapeRegExp(name)}`, 'i').test(scenario.prompt)
  return [...new Set(scenario.prompt.match(FILE_NAME))].flatMap((name) => {
    const step = failed.find(({ target, outcome }) => outcome === 'error' && target.endsWith(name))
    return step && !isResult(name) ? { what: 'input', name, setting: 'files', step: step.n } : []
  })
}

function missingRepository({ scenario, steps }: RoomRecord): Withheld[] {
  const step = steps.find(({ output, outcome }) => outcome === 'error' && /not a git repository/i.test(output))
  const makesOne = /\b(?:git init|clone|new (?:git )?repo)/i.test(scenario.prompt)
  const expected = step && OF_GIT.test(scenario.prompt) && !makesOne
  return expected ? [{ what: 'input', name: 'a git repository', setting: 'setup', step: step.n }] : []
}

/** A task may well end at its question. Only one that goes on from there lacks an answer. */
function missingReplies(record: RoomRecord): Withheld[] {
  const { scenario, reply, changes, checks } = record
  const asked = reply.includes('?') || changes.some(({ path }) => path === 'QUESTIONS.md')
  const goesOn =
    checks.some(({ result }) => result === 'unmet') || musts(record).some((text) => AFTER_ANSWER.test(text))
  const lacking = scenario.replies.length === 0 && mustAsk(record) && asked && goesOn
  return lacking ? [{ what: 'answer', name: 'the user', setting: '## Replies' }] : []
}

function onlyLooks({ kind, target }: Step): boolean {
  return (
    ['read', 'search', 'skill'].includes(kind) ||
    (kind === 'shell' && /^(?:cat|head|ls|sed -n)\b[^;&|>]*$/.test(target))
  )
}

function musts({ scenario }: RoomRecord): string[] {
  return scenario.criteria.filter(({ ref }) => /^must-\d/.test(ref)).map(({ text }) => text)
}
