// `npm run bench -- soak [RUNS] [SEED]`: kills real runs at random moments, and looks for lost files and live processes.
import { soak } from '../test/files/soak.ts'

const [runs = 200, seed = 1] = process.argv.slice(2).map(Number)
const { whileSwapped, harm } = await soak({ runs, seed, log: console.log })
console.log(`${runs} runs, seed ${seed}: ${whileSwapped} killed while files were swapped.`)
console.log(harm.join('\n') || 'No file was lost or changed, and no process was left.')
process.exitCode = harm.length > 0 ? 1 : 0
