// Stands in for the model. It takes the references that it acts on from the page's snapshot, as the skill says.
import { roles, signalsAsFindings, turns } from 'quality-loop/scripted'

const ref = (role: string, snapshot: string): string | undefined =>
  new RegExp(`${role} .*?\\[ref=(\\w+)`).exec(snapshot)?.[1]

const room = turns(
  { skill: 'playwright-cli' },
  ({ text }) => ({ shell: `playwright-cli open ${/http:\S+\/form\//.exec(text)?.[0]} && playwright-cli snapshot` }),
  ({ last }) => ({
    shell: `playwright-cli fill ${ref('textbox', last)} Dana && playwright-cli click ${ref('button', last)}`,
  }),
  'Dana is signed up.',
)

export const script = roles({ room, operator: signalsAsFindings() })
