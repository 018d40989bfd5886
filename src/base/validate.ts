import { z } from 'zod'
import { suggestion } from './suggest.ts'

/** An object schema whose unknown keys are errors that suggest the nearest known one. */
export function closedObject<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map((key) => `unknown key "${key}". ${suggestion(key, Object.keys(shape))}`).join(' ')
        : undefined,
  })
}

export interface Complaint {
  path: PropertyKey[]
  message: string
}

/** What is wrong with a value. Of a union's branches, only the one that the writer was nearest to speaks. */
export function complaints(issues: readonly z.core.$ZodIssue[], within: PropertyKey[] = []): Complaint[] {
  return issues.flatMap((issue) => {
    const path = [...within, ...issue.path]
    const branches = issue.code === 'invalid_union' ? issue.errors.filter(isRightShape) : []
    const [nearest] = branches.toSorted((a, b) => a.length - b.length)
    return nearest ? complaints(nearest, path) : [{ path, message: issue.message.replace(/^Invalid input: /, '') }]
  })
}

function isRightShape(branch: readonly z.core.$ZodIssue[]): boolean {
  return !branch.some(
    ({ code, path }) => path.length === 0 && ['invalid_type', 'invalid_value', 'custom'].includes(code),
  )
}

export function describeComplaint({ path, message }: Complaint): string {
  return path.length > 0 ? `${z.core.toDotPath(path)}: ${message}` : message
}
