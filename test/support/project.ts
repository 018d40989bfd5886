import { cpSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs'
import { delimiter, dirname, join, resolve } from 'node:path'
import { execa } from 'execa'
import { onTestFinished } from 'vitest'
import { resolveConfig } from '../../src/config/resolve.ts'
import type { Findings } from '../../src/findings/published.ts'
import type { RoomRecord } from '../../src/record/schema.ts'
import { finishRun, publish } from '../../src/run/publish.ts'
import { Run } from '../../src/run/run.ts'
import { scenariosIn } from '../../src/run/survey.ts'
import { loadScenarios } from '../../src/scenario/load.ts'
import {
  roles,
  signalsAsFindings,
  startScriptedModel,
  type ModelRequest,
  type Script,
} from '../../src/scripted/index.ts'
import { folder, writeFiles } from './folder.ts'

export const checkout = resolve(import.meta.dirname, '../..')
/** Points the tests at another Vitest, such as the next major version. */
const vitestDir = process.env.QUALITY_LOOP_TEST_VITEST ?? join(checkout, 'node_modules/vitest')

export const SKILL = '---\nname: greeter\ndescription: Greets people.\n---\n\nSay hello by name.\n'

export function scenario(prompt: string, frontMatter = '', must = 'The job gets done.') {
  return `+++\n${frontMatter}\n+++\n\n## Prompt\n\n${prompt}\n\n## Must\n\n- ${must}\n`
}

/** A user's project in a temporary folder. `options` are `qualityLoop()`'s; by default the product is one skill. */
export function project(files: Parameters<typeof folder>[0], given: any = {}) {
  const dir = folder(given.product ? files : { 'skill/SKILL.md': SKILL, ...files })
  const options = { product: { skills: ['skill'] }, ...given }
  const home = folder()
  const read = (path: string) => readFileSync(join(dir, path), 'utf8')
  const output = options.output ?? '.quality-loop'
  const env = {
    HOME: home,
    PATH: [join(checkout, 'node_modules/.bin'), dirname(process.execPath), '/usr/bin', '/bin'].join(delimiter),
  }
  const vitestCommand = [process.execPath, join(vitestDir, 'vitest.mjs')]
  const spawn = ([file, ...args]: string[], more = {}) =>
    execa(file, args, {
      cwd: dir,
      env: { ...env, ...more },
      extendEnv: false,
      reject: false,
      all: true,
      stdin: 'ignore',
    })

  mkdirSync(join(dir, 'node_modules'), { recursive: true })
  symlinkSync(checkout, join(dir, 'node_modules/quality-loop'))
  symlinkSync(vitestDir, join(dir, 'node_modules/vitest'))
  if (!files?.['vitest.config.mjs']) writeFiles(dir, { 'vitest.config.mjs': configText(options) })

  return {
    dir,
    home,
    /** All that a child process gets. `serve` adds the model's variables. */
    env,
    vitestCommand,
    read,
    write: (more: Record<string, string>) => writeFiles(dir, more),
    findings: (): Findings => JSON.parse(read(`${output}/findings.json`)),
    record: (room: { dir: string }): RoomRecord => JSON.parse(read(`${output}/${room.dir}/record.json`)),

    /** Starts a scripted model for `vitest` and `cli` to use. */
    async serve(room: Script, operator: Script = signalsAsFindings()) {
      const model = await startScriptedModel({ script: roles({ room, operator }) })
      onTestFinished(() => model.close())
      Object.assign(env, model.env)
      return model
    },
    vitest: (args: string[] = [], more = {}) =>
      spawn([...vitestCommand, 'run', '--project', 'quality-loop', ...args], more),
    cli: (args: string[], more = {}) => spawn([process.execPath, join(checkout, 'dist/cli.js'), ...args], more),
    spawn,

    /** Runs every scenario in this process, with the real agent and without Vitest's start-up. `over` changes options. */
    async measure(room: Script, operator: Script = signalsAsFindings(), over = {}) {
      const requests: ModelRequest[] = []
      const script = roles({ room, operator })
      const scripted: Script = (conversation) => (requests.push(conversation as ModelRequest), script(conversation))
      const config = resolveConfig({ ...options, scripted, ...over }, dir)
      const all = await loadScenarios(config)
      const run = new Run(config, { files: all })
      for (const each of scenariosIn(all)) void run.start(each)
      const { run: result, failed } = await publish(config, await finishRun(run, all))
      return { ...result, failed, requests }
    },
  }
}

export function configText(options: object, otherProjects = '') {
  return `import { qualityLoop } from 'quality-loop'\nexport default { test: { projects: [qualityLoop(${JSON.stringify(options)}), ${otherProjects}] } }\n`
}

/** A copy of the toy and its scenarios, with the scripted model in its config. */
export function toyProject(options: object = {}) {
  const config = `import { qualityLoop } from 'quality-loop'
import { toy } from './toy/product.js'
import { script } from './toy/script.js'
export default { test: { projects: [qualityLoop({ product: toy('toy'), scripted: script, ...${JSON.stringify(options)} })] } }\n`
  const made = project({ 'package.json': '{ "type": "module" }', 'vitest.config.mjs': config }, { product: {} })
  cpSync(join(checkout, 'examples/toy'), join(made.dir, 'toy'), { recursive: true })
  cpSync(join(checkout, 'scenarios'), join(made.dir, 'scenarios'), { recursive: true })
  return made
}
