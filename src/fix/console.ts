import { createLogUpdate } from 'log-update'
import colors from 'picocolors'
import { dollars, oneLine } from '../base/text.ts'
import { plain } from '../report/plain.ts'
import type { Console } from './run.ts'
import type { State } from './state.ts'
import { edit } from './task.ts'

const REDRAW_MS = 500

/** A live view in a terminal, and plain lines in a pipe. `close` takes the live part away. */
export function openConsole(stream: NodeJS.WriteStream, { asks }: { asks: boolean }): Console & { close(): void } {
  const live = stream.isTTY ? createLogUpdate(stream, { showCursor: true }) : undefined
  let shown: { state: State; activity: string } | undefined
  const draw = (): void => void (shown && live?.(statusOf(shown.state, shown.activity)))
  const timer = live && setInterval(draw, REDRAW_MS).unref()
  const hide = (): void => {
    shown = undefined
    live?.clear()
  }
  return {
    say(line) {
      live?.clear()
      stream.write(`${plain(line)}\n`)
      draw()
    },
    show(state, activity) {
      shown = { state, activity }
      draw()
    },
    checkpoint: asks ? (next, signal) => (hide(), askNext(next, stream, signal)) : undefined,
    close() {
      clearInterval(timer)
      hide()
    },
  }
}

function statusOf({ steps, step, iterations, costUsd, rejection, scripted }: State, activity: string): string {
  const where = steps ? `Step ${step + 1} of ${steps.length}, iteration ${iterations}` : 'Getting ready'
  const verdict = rejection ?? (step > 0 ? 'accepted' : 'none yet')
  return [
    '',
    `${colors.bold(where)}  ${dollars(costUsd)}${scripted ? ' (scripted model)' : ''}`,
    `${colors.dim('Now:')} ${plain(oneLine(activity, 100))}`,
    `${colors.dim('Last verdict:')} ${plain(oneLine(verdict, 100))}`,
  ].join('\n')
}

async function askNext(next: string, output: NodeJS.WriteStream, signal: AbortSignal): Promise<string | undefined> {
  const { select } = await import('@clack/prompts')
  const choice = await select({
    message: `Next: ${plain(oneLine(next, 70))}`,
    options: [
      { value: 'continue', label: 'Continue' },
      { value: 'edit', label: 'Edit the next task' },
      { value: 'stop', label: 'Stop', hint: 'resume takes it up again' },
    ],
    output,
    signal,
  })
  return choice === 'continue' ? next : choice === 'edit' ? edit(next) : undefined
}
