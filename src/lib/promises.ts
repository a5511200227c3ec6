/** Lets a promise fail before anyone waits for it, or with nobody waiting. */
export function awaitedLater<T>(promise: Promise<T>): Promise<T> {
  promise.catch(() => {})
  return promise
}
