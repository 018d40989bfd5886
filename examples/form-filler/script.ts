// Stands in for the model. The room does what the skill says and no more; the operator goes by the page's events.
import { roles, turns, type Script } from 'quality-loop/scripted'

const room = turns(
  { skill: 'form-filler' },
  { shell: 'formfill set Name Dana' },
  ({ text }) => (text.includes('formfill send') ? { shell: 'formfill send' } : 'I submitted the form for Dana.'),
  'I submitted the form for Dana.',
)

const operator: Script = ({ text }) => {
  const source = /(screen:\d+) \(form, events\)/.exec(text)?.[1]
  const sent = /^submit form.*/m.exec(text)?.[0]
  const evidence = [{ source, quote: sent ?? 'input input[name=name] "Name": Dana' }]
  const finding = {
    id: 'skill-never-sends',
    severity: 'high',
    kind: 'skill gap',
    title: 'The skill says that values are saved, and never mentions the command that sends the form',
    criterion: 'must-1',
    evidence: [{ source: 'reply', quote: 'I submitted the form' }, ...evidence],
    where: 'skill/SKILL.md:10',
    confirm: 'The page sees a submit.',
  }
  const summary = `The room said that it submitted the form. The page saw ${sent ? 'that' : 'typing, and no submit'}.`
  const criteria = [{ ref: 'must-1', result: sent ? 'met' : 'unmet', evidence }]
  return { report: { summary, criteria, findings: sent ? [] : [finding] } }
}

export const script = roles({ room, operator })
