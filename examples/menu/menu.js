// menu: a full-screen list of tasks. Its keys come from ~/.menurc, one "ACTION KEY" a line.
import { readFileSync } from 'node:fs'
import { homedir } from 'node:os'
import { emitKeypressEvents } from 'node:readline'

const TASKS = ['Water the plants', 'Pay the rent', 'Call the bank']
const settings = readFileSync(`${homedir()}/.menurc`, 'utf8')
const actions = new Map(Array.from(settings.matchAll(/^(up|down|quit) (\S+)$/gm), ([, action, key]) => [key, action]))
let row = 0

function draw() {
  const lines = TASKS.map((task, index) => (index === row ? `\x1b[7m> ${task}\x1b[0m` : `  ${task}`))
  process.stdout.write(`\x1b[2J\x1b[H${lines.join('\r\n')}`)
}

emitKeypressEvents(process.stdin)
process.stdin.setRawMode(true).on('keypress', (_, { name }) => {
  const action = actions.get(name)
  if (action === 'quit') process.exit()
  if (action) row = (row + (action === 'down' ? 1 : TASKS.length - 1)) % TASKS.length
  draw()
})
process.stdout.write('\x1b[?1049h')
process.on('exit', () => process.stdout.write('\x1b[?1049l'))
draw()
