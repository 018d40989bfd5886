// skill-creator's evals/evals.json, with the other names that published files use for its fields.
import { existsSync } from 'node:fs'
import { basename, dirname, isAbsolute, resolve } from 'node:path'
import { z } from 'zod'
import { readJson } from '../../base/disk.ts'
import { isInside, portablePath, realPath } from '../../base/paths.ts'
import { complaints, describeComplaint } from '../../base/validate.ts'
import { fileNameFor } from '../draft.ts'
import { DEFAULT_MUST, unread, type Converted } from './converted.ts'

const fileSchema = z.preprocess(
  (value) => (Array.isArray(value) ? { evals: value } : value),
  z.object({ skill_name: z.string().nullish(), evals: z.array(z.unknown()) }),
)
const list = z
  .array(z.unknown())
  .nullish()
  .transform((items) => items ?? [])
const evalSchema = z.looseObject({
  id: z.union([z.string(), z.number()]).optional(),
  name: z.string().nullish(),
  eval_name: z.string().nullish(),
  prompt: z.string().trim().min(1),
  expected_output: z.string().nullish(),
  should_trigger: z.boolean().optional(),
  files: list,
  expectations: list,
  assertions: list,
})
const statement = z.string().trim().min(1)
const statementSchema = z.union([
  statement,
  z.object({ text: statement }).transform(({ text }) => text),
  z.object({ description: statement }).transform(({ description }) => description),
])

export async function fromSkillCreator(path: string, root: string): Promise<Converted[]> {
  const { skill_name: skillName, evals } = await readJson(path, fileSchema)
  const skill = basename(dirname(path)) === 'evals' ? dirname(dirname(path)) : dirname(path)
  return evals.map((entry, index): Converted => {
    const from = `${portablePath(path, root)}, eval ${index + 1}`
    const parsed = evalSchema.safeParse(entry)
    if (!parsed.success) return { from, lost: complaints(parsed.error.issues).map(describeComplaint) }
    const {
      id,
      name,
      eval_name: evalName,
      prompt,
      expected_output: expected,
      should_trigger: trigger,
      ...more
    } = parsed.data
    const { files: inputs, expectations, assertions, ...rest } = more
    const lost = unread(rest)

    const statements = [...expectations, ...assertions].flatMap((item) => {
      const { data } = statementSchema.safeParse(item)
      if (!data) lost.push(`the assertion ${JSON.stringify(item)} is not a statement in words`)
      return data ?? []
    })
    const must = [...(expected?.trim() ? [`The outcome: ${expected}`] : []), ...statements]
    if (must.length === 0) lost.push('it says nothing of the outcome, so its Must line is a general one')

    const files: Record<string, string> = {}
    for (const input of inputs) {
      const fixture = typeof input === 'string' ? fixtureAt(input, [skill, dirname(path)], path, root) : undefined
      if (!fixture)
        lost.push(`the input ${JSON.stringify(input)} is not a fixture in this project. Add it under "files"`)
      else files[placeFor(input as string, prompt, files)] = portablePath(fixture, root)
    }
    const title = name ?? evalName
    const draftName = fileNameFor(`${skillName ?? basename(skill)} ${id ?? index + 1} ${title ?? ''}`)
    const settings = { title: title || undefined, trigger, files }
    return {
      from,
      lost,
      draft: { name: draftName, settings, prompt, must: must.length > 0 ? must : [DEFAULT_MUST], mustNot: [] },
    }
  })
}

/** Never something outside the project, or a folder that holds the answers. */
function fixtureAt(input: string, folders: string[], answers: string, root: string): string | undefined {
  const found = folders.map((folder) => resolve(folder, input)).find((path) => existsSync(path))
  return found && isInside(realPath(found), root) && !isInside(answers, found) ? found : undefined
}

/** Where the prompt looks for it: at the path that it names, or else in the working folder. */
function placeFor(input: string, prompt: string, taken: object): string {
  const staysInside = !isAbsolute(input) && !input.split('/').includes('..')
  return staysInside && (prompt.includes(input) || basename(input) in taken) ? input : basename(input)
}
