// What the values of flags must be.
import { InvalidArgumentError } from 'commander'

export function whole(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text)
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`)
  }
}

export function positive(text: string): number {
  if (/^[\d.]+$/.test(text) && Number(text) > 0) return Number(text)
  throw new InvalidArgumentError('Give a number above 0.')
}
