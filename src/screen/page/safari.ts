import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { onDesktop, tellApp } from '../desktop.ts'
import type { Screen } from '../screen.ts'

const OUR_WINDOW = 'window id (item 1 of argv as integer)'

/** Shows a page in a new window of the user's Safari, and touches no other. */
export async function openSafari(url: string, scratch: string): Promise<Screen> {
  const open = 'make new document with properties {URL:(item 1 of argv)}\nactivate\nreturn id of front window'
  const id = await tellApp('Safari', open, url)
  return {
    read: () => tellApp('Safari', `return text of current tab of ${OUR_WINDOW}`, id),
    async picture() {
      const file = join(scratch, `safari-${id}.png`)
      await onDesktop(['screencapture', '-x', '-o', '-l', id, file])
      return readFile(file)
    },
    keys: () => Promise.reject(new Error('keys cannot be sent to Safari: they would go to whatever has the focus.')),
    close: async () => void (await tellApp('Safari', `if exists ${OUR_WINDOW} then close ${OUR_WINDOW}`, id)),
  }
}
