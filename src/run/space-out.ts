// About what an agent takes to start, so that those started ahead of need use one core at most.
const GAP_MS = 200
// Further behind than this, the machine has no time to spare.
const LONGEST_WAIT_MS = 5000

/** Gives a function that runs each piece of work a gap after the last, or drops it. That returns a way to withdraw it. */
export function spaceOut(): (work: () => void) => () => void {
  let nextAt = 0
  return (work) => {
    const wait = Math.max(0, nextAt - performance.now())
    if (wait > LONGEST_WAIT_MS) return () => {}
    nextAt = performance.now() + wait + GAP_MS
    const timer = setTimeout(work, wait)
    return () => clearTimeout(timer)
  }
}
