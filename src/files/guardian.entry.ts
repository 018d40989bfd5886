import { rmSync } from 'node:fs'
import { createInterface } from 'node:readline'
import type { Charge, GuardMessage } from '../base/guard.ts'
import { killGroup } from '../base/kill.ts'

const charges = new Map<number, Charge>()
for await (const line of createInterface({ input: process.stdin })) {
  const { id, charge } = JSON.parse(line) as GuardMessage
  if (charge) charges.set(id, charge)
  else charges.delete(id)
}
for (const charge of charges.values()) if ('group' in charge) killGroup(charge.group, 'SIGKILL')
for (const charge of charges.values()) {
  if ('folder' in charge) rmSync(charge.folder, { recursive: true, force: true, maxRetries: 5 })
}
