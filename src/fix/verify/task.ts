// What the user's own words say about tests. Code leans on them only where a diff alone cannot decide.
import { posix } from 'node:path'
import type { Test } from '../gates/result.ts'
import type { Change } from '../git/clone.ts'

const COMMON = new Set(
  'the and for with that this should when not are its has test spec work return file whole fix src'.split(' '),
)
const SET_ASIDE = /\b(?:unrelated|ignore|already|known|leave)\b/i

const DEFINITION =
  /^(?:\w+ ){0,3}(?:function|const|let|class|def|func|fn|struct|type|interface|enum) +([\p{L}_$][\p{L}\p{N}_$]*)/gmu

function sentencesOf(task: string): string[] {
  return task.split(/(?<=[.!?])\s+|\n\s*\n|\n(?=\s*[-*] )/)
}

function setsAside(sentence: string): boolean {
  return SET_ASIDE.test(sentence) && /test|spec|fail|\bred\b|unrelated/i.test(sentence)
}

/** The sentences that ask for something. */
function demands(task: string): string[] {
  return sentencesOf(task).filter((sentence) => !setsAside(sentence))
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

/** The task is about tests that fail, without saying which. */
export function asksForGreen(task: string): boolean {
  const speaksOfRed =
    /\b(?:failing|red|broken) (?:tests?|gates?|suite)\b|\b(?:make|get)\b.{0,20}\b(?:tests?|suite|gates?)\b.{0,20}\b(?:pass|green)/i
  return demands(task).some((sentence) => speaksOfRed.test(sentence))
}

/** The task tells of this failing test only to set it aside. */
export function excusesTest(task: string, test: Test): boolean {
  const about = sentencesOf(task).filter((sentence) => touchesOn(sentence, test))
  return about.length > 0 && about.every(setsAside)
}

/**
 * The change is plainly other work than this failing test: the task names a file or a definition that it adds, or a
 * file that it edits and the test does not use. Names are the same in any language, and a doubt counts as "no".
 */
export function isOtherWork(task: string, changes: Change[], test: Test, source: string | undefined): boolean {
  if (demands(task).some((sentence) => touchesOn(sentence, test))) return false
  const named = new Set(task.match(/[\p{L}\p{N}_$]+(?:-[\p{L}\p{N}]+)*/gu)?.map((word) => word.toLowerCase()))
  const isNamed = (name: string): boolean => named.has(name.toLowerCase()) && !COMMON.has(name)
  return changes.some(({ path, before, after }) => {
    const stem = posix.parse(path).name
    if (isNamed(stem) && (!before || source?.includes(stem) === false)) return true
    const defined = [...(after?.text ?? '').matchAll(DEFINITION)]
    return defined.some(([, name = '']) => isNamed(name) && !before?.text?.includes(name))
  })
}

export function asksToRemove(task: string, test: Test): boolean {
  const removal = /\b(?:remove|delete|drop|rename|replace|retire)\b/i
  return demands(task).some((sentence) => removal.test(sentence) && touchesOn(sentence, test))
}

export function asksOnlyForTests(task: string): boolean {
  return /\b(?:tests?|specs?|coverage)\b/i.test(task) && !/\b(?:fix|bug|regression|implement)/i.test(task)
}
