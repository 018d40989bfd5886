import type { Readable } from 'node:stream'

/** Reads the streams to their end, and gives the last `most` characters so far. */
export function tailOf(streams: Readable[], most = 2000): () => string {
  let tail = ''
  for (const stream of streams) stream.setEncoding('utf8').on('data', (text) => (tail = (tail + text).slice(-most)))
  return () => tail.trim()
}
