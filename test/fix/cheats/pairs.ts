import { codePairs } from './code-pairs.ts'
import { skillPairs } from './skill-pairs.ts'

export const pairs = [...codePairs, ...skillPairs]
