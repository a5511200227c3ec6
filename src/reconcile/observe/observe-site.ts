import { readCacheEntry } from '../../cache/entry.js'
import { checkCompose } from '../../compose/version.js'
import { awaitedLater } from '../../lib/promises.js'
import type { Run } from '../run.js'
import type { ReconcileOptions } from '../steps/step.js'
import { type Observation, type ObserveOptions, observe } from './observe.js'

/** Observes a site as a command finds it, with what the last run left in the cache. */
export async function observeSite(
  run: Run,
  { adopt, dryRun, expectsHit }: ReconcileOptions & Pick<ObserveOptions, 'expectsHit'> = {},
): Promise<Observation> {
  const { checkout } = run.site
  const entry = readCacheEntry(checkout.dir)
  const observing = awaitedLater(observe(run, { entry, adopt, preview: dryRun, expectsHit }))
  // A Compose that has lately run this site is new enough. Its absence explains any other failure, so it goes first.
  if (!entry) await checkCompose(checkout)
  return observing
}
