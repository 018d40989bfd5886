import type { Answer, Script } from './script.ts'

/** Gives the Nth answer on the Nth turn, and "Done." after the last. A function can use what came back before. */
export function turns(...answers: (Answer | Script)[]): Script {
  return (conversation) => {
    const answer = answers[conversation.turn] ?? 'Done.'
    return typeof answer === 'function' ? answer(conversation) : answer
  }
}

/** Picks the script whose key a user message holds. */
export function byPrompt(scripts: Record<string, Script>): Script {
  return (conversation) => {
    const match = Object.entries(scripts).find(([words]) => conversation.messages.some((text) => text.includes(words)))
    if (!match) throw new Error(`no message holds any of: ${Object.keys(scripts).join(', ')}`)
    return match[1](conversation)
  }
}

/** Sends reviews to `operator`, the putting up of screens to `setUp`, and every other request to `room`. */
export function roles({
  room,
  operator,
  setUp = operator,
}: {
  room: Script
  operator: Script
  setUp?: Script
}): Script {
  return (conversation) => {
    const asked = conversation.outputSchema?.properties ?? {}
    return ('findings' in asked ? operator : 'ready' in asked ? setUp : room)(conversation)
  }
}
