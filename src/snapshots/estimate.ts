import { setTimeout as sleep } from 'node:timers/promises'
import type { DataSource } from '../docker/archive.js'
import type { Target } from '../docker/cli.js'
import { volumeSizes } from '../docker/volume-sizes.js'
import { sum } from '../lib/lists.js'
import type { Snapshot } from './library.js'
import type { Meter } from './progress.js'

/** Docker measures all its volumes to answer, which is not worth it for a short copy. */
const ASK_AFTER_MS = 2000
const MEASURE_MS = 60_000

type Stores = { name: string; source: DataSource }[]

/** Runs a copy of these stores, and gives its meter a total as soon as there is an estimate. */
export async function withEstimate(
  target: Target,
  stores: Stores,
  earlier: Snapshot[],
  meter: Meter,
  copy: () => Promise<void>,
): Promise<void> {
  const copied = new AbortController()
  if (meter.isWatched) {
    void estimateBytes({ ...target, signal: copied.signal }, stores, earlier).then((total) => {
      meter.total = total
    })
  }
  try {
    await copy()
  } finally {
    copied.abort()
  }
}

/** How large the stores are likely to be: as in their last snapshot, or else as Docker says. Never rejects. */
async function estimateBytes(target: Target, stores: Stores, earlier: Snapshot[]): Promise<number | undefined> {
  const saved = earlier.flatMap((snapshot) => snapshot.stores)
  const known = stores.map(({ name }) => saved.find((store) => store.name === name)?.unpackedBytes)
  if (known.every((bytes) => bytes !== undefined)) return sum(known)
  const volumes = await sleep(ASK_AFTER_MS, undefined, { signal: target.signal })
    .then(() => volumeSizes(target, MEASURE_MS))
    .catch(() => undefined)
  const sizes = stores.map(
    ({ source }, index) => ('volume' in source ? volumes?.get(source.volume) : undefined) ?? known[index],
  )
  return sizes.every((bytes) => bytes !== undefined) ? sum(sizes) : undefined
}
