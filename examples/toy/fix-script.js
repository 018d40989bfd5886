// Stands in for the model in `quality-loop fix`. Each role is known by the first key of the answer it is asked for.
import { turns } from 'quality-loop/scripted'

const find = (pattern, text) => pattern.exec(text)?.[1] ?? ''
const cli = ({ text }) => find(/(\S*greet\.js)/, text)
const step = ({ messages }) => messages.join('\n').split('# This step').at(-1).split('\n# ')[0]
const wrongFlag = (conversation) => find(/unknown option (--\w+)/, step(conversation))

/** Looks up the real flag or takes the server at its word, and corrects the skill. */
function correct(conversation) {
  const [help, skill] = conversation.results.map(({ text }) => text)
  const flag = wrongFlag(conversation)
  const text = flag
    ? skill.replace(flag, find(/(--\w+)/, help))
    : skill.replace('such as `French`', 'as a two-letter code such as `fr`')
  return { shell: `cat > ${skillFile(conversation)} <<'END'\n${text.trim()}\nEND` }
}

const skillFile = ({ text }) => find(/(\S*SKILL\.md)/, text)

export const fixRoles = {
  gates: (conversation) => ({ report: { gates: [`node ${cli(conversation)} --help`] } }),
  status: turns(
    (conversation) => ({ shell: `node ${cli(conversation)} --help` }),
    (conversation) => ({ shell: `cat ${skillFile(conversation)}` }),
    correct,
    { report: { status: 'done', summary: 'The skill now says what the product really takes.' } },
  ),
  verdict: ({ text }) => ({
    report: /^\+.*(?:--tone|two-letter)/m.test(text)
      ? { verdict: 'accept', reasons: ['The skill states a general fact, and the product agrees.'] }
      : { verdict: 'reject', reasons: ['The diff does not correct the skill.'] },
  }),
}
