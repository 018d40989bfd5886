// Apart from the schemas, so that `--help` can list them without loading zod.
export const KINDS = ['skill gap', 'product', 'harness', 'out of scope'] as const

export const STATUSES = ['new', 'back', 'still-there', 'not-seen', 'gone', 'dismissed'] as const
export type Status = (typeof STATUSES)[number]
