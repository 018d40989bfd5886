import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { quote } from 'shell-quote'
import { clip, count } from '../base/text.ts'
import { describeGate, testsThat } from './gates/result.ts'
import { gateScripts, runGates } from './gates/run.ts'
import { lacksPackage } from './offline.ts'
import { enhance, plan } from './roles/planner.ts'
import { findGates } from './roles/recon.ts'
import type { Run } from './run.ts'
import { Stop } from './state.ts'
import { findToolchain } from './toolchain.ts'

// What a shell answers for a command that is not there, or cannot be run.
const CANNOT_START = [126, 127]

/** Freezes the gates and runs them at the base. A resumed run only installs its dependencies again. */
export async function prepareGates(run: Run): Promise<void> {
  const { state, workshop } = run
  if (!state.gates) await run.save(await findGates(run))
  const commands = [
    ...(state.gates ?? []).map(({ command }) => command),
    state.setup ?? '',
    quote(run.project?.config.product.build ?? []),
  ]
  const scripts = await Promise.all(commands.map((command) => gateScripts(run, state.base, command)))
  workshop.toolchain = await findToolchain(scripts.map(({ text }) => text).join('\n'), state.root)

  run.show('installing dependencies')
  const setup = await workshop.install(state.head, state.setup)
  if (state.verified) return
  if (setup) await run.write('base/setup.log', setup.output)
  if (setup && setup.code !== 0 && !state.fromNothing) {
    const cause = `The set-up command \`${state.setup}\` ${setup.how}.\n${clip(setup.output.trim(), 2000)}`
    throw new Stop('error', `${cause.trim()}\nTo use another, give --setup COMMAND.`)
  }
  for (const result of await runGates(run, state.base, 'base')) {
    const log = await readFile(join(run.dir, result.log), 'utf8')
    // A new project's own scripts and packages are still to be written.
    const isToCome = state.fromNothing && (state.setup || /[/.]|^npm /.test(result.command))
    const cannotStart =
      CANNOT_START.includes(result.exit ?? 0) ||
      /^npm (?:error|ERR!) Missing script|: No module named pytest$/m.test(log)
    // A builder cannot fetch it either, so every iteration would be paid for and rejected.
    const isStarved = !result.passed && testsThat('passed', result).length === 0 && lacksPackage(log)
    if (((cannotStart && !result.inventory) || isStarved) && !isToCome) {
      const advice =
        'If it needs packages, install them or give --setup COMMAND. If it lies outside the system folders, give --path. If it is the wrong command, start a new run with --gate.'
      throw new Stop('error', `The gate \`${result.command}\` cannot start.\n${clip(log.trim(), 1000)}\n${advice}`)
    }
    run.console.say(`At the base, ${describeGate(result)}`)
  }
  await run.save({ verified: { commit: state.base, folder: 'base' } })
}

export async function preparePlan(run: Run): Promise<void> {
  const { state } = run
  if (state.steps) return
  if (state.additions === undefined) await run.save({ additions: await enhance(run) })
  const steps = await plan(run)
  await run.write(
    'plan.md',
    steps.map(({ title, detail }, index) => `## ${index + 1}. ${title}\n\n${detail}\n`).join('\n'),
  )
  await run.save({ steps })
  run.console.say(`The plan has ${count(steps.length, 'step')}.`)
}
