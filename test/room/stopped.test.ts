import { readFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { bubblewrapWalls } from '../../src/sandbox/bubblewrap.ts'
import { sandboxOf } from '../../src/sandbox/enclosure.ts'
import { limits } from '../sandbox/support.ts'
import { folder } from '../support/folder.ts'
import { hasSandbox } from '../support/machine.ts'
import { siteFor } from './support.ts'

/** A room whose sides each run `script` as they start. Its `$0` is the file `p` or `a` in `notes`. */
async function roomStartedBy(script: string) {
  const [walls, notes] = [await bubblewrapWalls(limits), folder()]
  const sandbox = sandboxOf({
    ...walls,
    async confine(server, site) {
      const { command } = await walls.confine(server, site)
      return { command: ['/bin/sh', '-c', `${script}; exec "$@"`, join(notes, basename(site.scratch)), ...command] }
    },
  })
  const { room } = await siteFor(folder({}), { product: { cli: { say: ['echo'] } } }, { sandbox })
  return { ...(await room()), notes }
}

describe.skipIf(!hasSandbox || process.platform !== 'linux')('a room is not measured', () => {
  test.for(['p', 'a'])('if side %s dies, which closing it does not count as', async (side) => {
    const [killed, closed] = [await roomStartedBy('echo $$ >$0'), await roomStartedBy('true')]
    for (const { sh, trouble } of [killed, closed])
      expect([await sh('say hi'), trouble([])]).toEqual(['hi\n', undefined])
    process.kill(Number(readFileSync(join(killed.notes, side), 'utf8')), 'SIGKILL')
    await expect.poll(() => killed.trouble([])).toMatch(/^The sandbox of the .* stopped/)
    await closed.stop()
    expect(closed.trouble([])).toBeUndefined()
  })

  test('if the product side cannot start', async () => {
    const { sh, trouble } = await roomStartedBy('case $0 in */p) echo No room >&2; exit 1; esac')
    expect(await sh('say hi 2>/dev/null; echo $?')).toBe('125\n')
    expect(trouble([])).toBe("The sandbox of the room's product side could not start: No room")
  })
})
