// The toy's CLI.
const HELP = `usage: greet NAME [--tone warm|formal]

  --tone   warm (the default) or formal`
const OPENINGS = { warm: 'Hi', formal: 'Good morning' }

const [name, flag, tone = 'warm'] = process.argv.slice(2)
if (!name || name === '--help') console.log(HELP)
else if (flag && flag !== '--tone') fail(`unknown option ${flag}`)
else if (!OPENINGS[tone]) fail(`unknown tone ${tone}`)
else console.log(`${OPENINGS[tone]}, ${name}!`)

function fail(message) {
  console.error(`greet: ${message}`)
  process.exitCode = 2
}
