export type { Options } from './config/schema.ts'
