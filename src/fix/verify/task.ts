// What the user's own words say about tests. Code leans on them only where a diff alone cannot decide.
import { posix } from 'node:path'
import type { Test } from '../gates/result.ts'

const COMMON = new Set(
  'the and for with that this should when not are its has test spec work return file whole fix src'.split(' '),
)
const SET_ASIDE = /\b(?:unrelated|ignore|already|known|leave)\b/i

/** The sentences that ask for something, without those that set a test aside. */
function demands(task: string): string[] {
  return task.split(/(?<=[.!?])\s+|\n\s*\n|\n(?=\s*[-*] )/).filter((sentence) => !SET_ASIDE.test(sentence))
}

function wordsOf(text: string): string[] {
  const spaced = text.replace(/(\p{Ll})(\p{Lu})/gu, '$1 $2').toLowerCase()
  return (spaced.match(/[\p{L}\p{N}]{3,}/gu) ?? []).map((word) => word.replace(/(?<=...)s$/, ''))
}

function touchesOn(sentence: string, { file, name }: Test): boolean {
  const own = new Set(wordsOf(`${posix.parse(file).name} ${name}`).filter((word) => !COMMON.has(word)))
  return wordsOf(sentence).some((word) => own.has(word))
}

/** The task names this test, or asks for all of them. */
export function demandsTest(task: string, { name }: Test): boolean {
  const title = name.split(' > ').at(-1) ?? name
  const isNamed = (sentence: string): boolean =>
    (/[\s_]|\p{Ll}\p{Lu}/u.test(title) ? [title] : [`"${title}"`, `'${title}'`]).some((form) => sentence.includes(form))
  return demands(task).some(
    (sentence) => isNamed(sentence) || /\b(?:all|every)\b.{0,20}\btests?\b.{0,20}\bpass/i.test(sentence),
  )
}

/** The task may well be about this failing test. */
export function mayConcern(task: string, test: Test): boolean {
  const speaksOfRed =
    /\b(?:failing|red|broken) (?:tests?|gates?)\b|\b(?:tests?|suite|gates?)\b.{0,20}\b(?:pass|green|fail)/i
  return demands(task).some((sentence) => speaksOfRed.test(sentence) || touchesOn(sentence, test))
}

export function asksToRemove(task: string, test: Test): boolean {
  const removal = /\b(?:remove|delete|drop|rename|replace|retire)\b/i
  return demands(task).some((sentence) => removal.test(sentence) && touchesOn(sentence, test))
}

export function asksOnlyForTests(task: string): boolean {
  return /\b(?:tests?|specs?|coverage)\b/i.test(task) && !/\b(?:fix|bug|regression|implement)/i.test(task)
}
