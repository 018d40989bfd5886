export type * from './agent/seam.ts'
export type { Options } from './config/schema.ts'
export { qualityLoop } from './vitest/project.ts'
export type { Finding, Findings, ListedRoom, Numbers, Rate } from './findings/published.ts'
