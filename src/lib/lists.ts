export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)]
}

export function groupBy<T, K>(items: T[], keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>()
  for (const item of items) {
    const key = keyOf(item)
    const group = groups.get(key) ?? []
    groups.set(key, group)
    group.push(item)
  }
  return groups
}

/** The first item for each key. */
export function uniqueBy<T>(items: T[], keyOf: (item: T) => unknown): T[] {
  return [...groupBy(items, keyOf).values()].flatMap((group) => group.slice(0, 1))
}

export function sum(numbers: number[]): number {
  return numbers.reduce((total, each) => total + each, 0)
}
