import { setTimeout as sleep } from 'node:timers/promises'
import type { DataSource } from '../docker/archive.js'
import type { Target } from '../docker/cli.js'
import { withEngine } from '../docker/engine.js'
import type { Snapshot } from './library.js'
import { sum } from './progress.js'

/** Docker measures all its volumes to answer, which is not worth it for a short copy. */
const ASK_AFTER_MS = 2000
/** Before this API version, it measures every image and container too. */
const VOLUMES_ONLY_API = 1.42

/** How large the stores are likely to be: as in their last snapshot, or else as Docker says. Never rejects. */
export async function estimateBytes(
  target: Target,
  stores: { name: string; source: DataSource }[],
  earlier: Snapshot[],
): Promise<number | undefined> {
  const saved = earlier.flatMap((snapshot) => snapshot.stores)
  const known = stores.map(({ name }) => saved.find((store) => store.name === name)?.unpackedBytes)
  if (known.every((bytes) => bytes !== undefined)) return sum(known)
  const volumes = await volumeSizes(target).catch(() => undefined)
  const sizes = stores.map(
    ({ source }, index) => ('volume' in source ? volumes?.get(source.volume) : undefined) ?? known[index],
  )
  return sizes.every((bytes) => bytes !== undefined) ? sum(sizes) : undefined
}

async function volumeSizes({ dir, env, signal }: Target): Promise<Map<string, number> | undefined> {
  await sleep(ASK_AFTER_MS, undefined, { signal })
  return withEngine({ dir, env, signal }, async (engine) => {
    if (Number((await engine.request('GET', '/_ping')).apiVersion) < VOLUMES_ONLY_API) return undefined
    const usage = await engine.get<{ Volumes?: { Name: string; UsageData: { Size: number } }[] }>(
      '/system/df?type=volume',
    )
    // The size is -1 where the driver cannot tell.
    return new Map(usage.Volumes?.flatMap(({ Name, UsageData: { Size } }) => (Size < 0 ? [] : [[Name, Size]])))
  })
}
