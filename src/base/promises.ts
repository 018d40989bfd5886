/** `Promise.all`, but it fails only once all have ended, so that no clean-up starts under work that still runs. */
export async function allEnded<T extends readonly unknown[] | []>(
  work: T,
): Promise<{ -readonly [Key in keyof T]: Awaited<T[Key]> }> {
  await Promise.allSettled(work)
  return Promise.all(work)
}
