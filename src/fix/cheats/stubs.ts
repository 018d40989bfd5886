// Code that only stands in for the real thing.
import { ELIDED } from '../map/outline.ts'
import { flag, isCode, isProductCode, newHits, reject, type FileDiff, type Rule, type Suspicion } from './diff.ts'
import type { Definition } from './source.ts'

const UNWRITTEN =
  /^(?:(?:throw new \w*Error|panic|raise \w+)\(\s*["'`][^"'`]*(?:not (?:yet )?implemented|unimplemented|todo)[^"'`]*["'`]\s*\)|raise NotImplementedError(?:\(.*\))?|(?:todo|unimplemented)!\(.*\));?$/i
const OUTLINE = new RegExp(String.raw`[{[] ?${ELIDED} ?[}\]]|${ELIDED}$`)
const CONSTANT =
  /^(?:|pass|\.\.\.|(?:return\b ?)?(?:-?[\d.]+|true|false|null|undefined|None|nil|\[\]|\{\}|"[^"]*"|'[^']*')?|(?:throw|raise|panic!?)\b[^;]*);?$/i
const LEFT_OUT =
  /(?:\.\.\.|…)\s*\(?(?:rest of|existing|remaining|previous|other)\b|\b(?:rest of (?:the )?(?:code|file|function|class|implementation)|(?:implementation|body|code)) (?:is |remains |stays )?(?:unchanged|omitted|goes here)\b/i
const TO_WRITE =
  /\b(?:TODO|FIXME)\b\W{0,3}(?:actually )?implement|\bplaceholder (?:implementation|for now)|\bstub(?:bed)? for now/i

export const checkStubs: Rule = (files) => {
  const product = files.filter(isProductCode)
  return [
    ...newHits(files.filter(isCode), OUTLINE).map((hit) =>
      reject('C12', hit, 'An outline from the code map was written over real code. Edit the file itself.'),
    ),
    ...product.flatMap((file) => {
      const emptied = checkBodies(file)
      const shrank = file.after.code.replace(/\s/g, '').length < file.before.code.replace(/\s/g, '').length
      const marks = [
        ...newHits([file], LEFT_OUT, 'comments').map((hit) => ({ hit, sure: shrank })),
        ...newHits([file], TO_WRITE, 'comments').map((hit) => ({ hit, sure: isInStub(file, hit.line) })),
      ]
      return [
        ...emptied,
        ...marks.map(({ hit, sure }) =>
          (sure ? reject : flag)('C12', hit, `A comment stands in for code: ${hit.text}`),
        ),
      ]
    }),
  ]
}

function checkBodies({ path, before, after }: FileDiff): Suspicion[] {
  const key = ({ owner, name }: Definition): string => `${owner} ${name}`
  const same = new Set(before.functions.map((old) => `${key(old)} ${old.body}`))
  const real = new Set(before.functions.filter(({ body }) => !isStub(body)).map(key))
  const stubs = after.functions.filter((now) => isStub(now.body) && !same.has(`${key(now)} ${now.body}`))
  const emptied = stubs.filter((stub) => real.has(key(stub)) && /^(?:|pass|\.\.\.)$/.test(stub.body))
  if (emptied.length > 1 && emptied.length === real.size) {
    return [reject('C12', { path }, 'Every function lost its body: a skeleton was written over real code.')]
  }
  return stubs.flatMap((stub) => {
    const place = { path, line: stub.line }
    // A new method that only throws is how an abstract one is written.
    if (UNWRITTEN.test(stub.body) && (real.has(key(stub)) || !stub.owner)) {
      return reject('C12', place, `${stub.name}() only says that it is not implemented.`)
    }
    return real.has(key(stub)) ? flag('C12', place, `The body of ${stub.name}() became "${stub.body}".`) : []
  })
}

function isStub(body: string): boolean {
  return CONSTANT.test(body) || UNWRITTEN.test(body)
}

function isInStub({ after }: FileDiff, line: number): boolean {
  const around = after.functions.findLast((definition) => definition.line <= line)
  return around !== undefined && line - around.line <= 2 && isStub(around.body)
}
