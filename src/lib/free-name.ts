/** The first of `base`, `base-2`, `base-3` ... that is not taken. */
export function freeName(base: string, taken: (string | undefined)[]): string {
  const names = new Set(taken)
  for (let number = 1; ; number++) {
    const name = number === 1 ? base : `${base}-${number}`
    if (!names.has(name)) return name
  }
}
