export { byPrompt, roles, turns } from './compose.ts'
export type * from './script.ts'
export { startScriptedModel, type ModelRequest, type ScriptedModel } from './server.ts'
export { signalsAsFindings } from './operator.ts'
