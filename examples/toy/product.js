import { join } from 'node:path'

/** The toy as `qualityLoop()` takes it, for a project that has it in `folder`. */
export const toy = (folder) => ({
  skills: [join(folder, 'skills/greeter')],
  cli: { greet: ['node', join(folder, 'greet.js')] },
  mcp: { greeter: { command: 'node', args: [join(folder, 'server.js')] } },
})
