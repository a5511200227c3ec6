/** For a look at files that a container uses. What this user may not see, the container may: it is no finding. */
export function ifAllowed<T>(look: () => T): T | undefined {
  try {
    return look()
  } catch {
    return undefined
  }
}
