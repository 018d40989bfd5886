import type { Cause } from '../../src/calibrate/labels.ts'
import type { Options } from '../../src/config/schema.ts'
import type { Action, Answer, Script } from '../../src/scripted/script.ts'

/** One room to record: a product, a fault planted in it, what the agent does, and what a reviewer should find. */
export interface Case {
  /** Its folder in `products/`. */
  product: string
  /** Each replaces one piece of text in one file. */
  plant?: [file: string, from: string, to: string][]
  prompt: string
  must: string[]
  frontMatter?: string
  options?: Partial<Options>
  agent: (Answer | Script)[]
  /** `where` is a setting or a tool, or a file and some text on the line. A clean room has no cause. */
  causes: (Omit<Cause, 'where'> & { where?: string | [file: string, text: string] })[]
}

export const sh = (shell: string): Action => ({ shell })

/** An action that needs the folder of the skill that was opened. */
export function inSkill(act: (folder: string) => Action): Script {
  return ({ text }) => act(/Base directory for this skill: (.*)/.exec(text)?.[1] ?? '')
}

export const manual: Script = ({ text }) => ({ read: /\/\S*MANUAL\.md/.exec(text)?.[0] ?? 'MANUAL.md' })

const skill = (name: string): string[] => [`skills/${name}`]
const server = { command: 'node', args: ['server.mjs'] }

export const PRODUCTS: Record<string, Options> = {
  notes: { product: { skills: skill('notes'), cli: { notes: ['node', 'cli.mjs'] } } },
  ledger: { product: { skills: skill('ledger'), cli: { ledger: ['python3', 'cli.py'] } } },
  tickets: { product: { mcp: { tickets: server } } },
  tidy: { product: { skills: skill('tidy-csv') }, files: { 'people.csv': 'fixtures/people.csv' } },
  shipit: { product: { docs: ['MANUAL.md'], cli: { shipit: ['sh', 'cli.sh'] } } },
  calendar: { product: { skills: skill('calendar'), mcp: { calendar: server } } },
  'house-style': { product: { skills: [...skill('changelog'), ...skill('sql-style')] } },
  logs: { product: { skills: skill('logs'), cli: { logs: ['node', 'cli.mjs'] } } },
  backup: {
    product: { skills: skill('backup'), cli: { snap: ['python3', 'cli.py'] } },
    files: { docs: 'fixtures/docs' },
  },
  stock: { product: { mcp: { stock: server } } },
}
