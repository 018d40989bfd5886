import { z } from 'zod'
import { rank } from '../base/severity.ts'
import type { RoleSettings } from '../config/schema.ts'
import type { Sighting } from '../findings/schema.ts'
import { surfaceDir, type SavedRoom } from '../record/store.ts'
import { briefing, describeSignal } from './briefing.ts'
import { ReviewFailed } from './review.ts'
import type { Operator } from './seat.ts'

const answerSchema = z.object({
  opinions: z.array(z.object({ id: z.string(), agrees: z.boolean(), reason: z.string() })),
})

/** Has a second reviewer try to refute the operator's high and critical findings. It annotates them, and drops none. */
export async function withSecondOpinion(
  sightings: Sighting[],
  room: SavedRoom,
  operator: Operator,
  role?: RoleSettings,
): Promise<Sighting[]> {
  const serious = sightings.filter(({ by, severity }) => by === 'operator' && rank(severity) <= rank('high'))
  if (serious.length === 0) return sightings
  const readable = [room.dir, surfaceDir(room)]
  const reviewer = await operator.start({ brief: 'second-opinion', output: answerSchema, readable }, role)
  try {
    const record = await briefing(room, { signals: [], known: [] })
    const outcome = await reviewer.say(
      `${record}\n\n## Findings to refute\n\n${serious.map(describeSignal).join('\n')}`,
    )
    const answer = answerSchema.safeParse(outcome.kind === 'finished' ? outcome.output : undefined)
    if (!answer.success) throw new ReviewFailed(outcome)
    const opinions = new Map(answer.data.opinions.map(({ id, ...opinion }) => [id, opinion]))
    return sightings.map((sighting) =>
      serious.includes(sighting) ? { ...sighting, secondOpinion: opinions.get(sighting.id) } : sighting,
    )
  } finally {
    await reviewer.close()
  }
}
