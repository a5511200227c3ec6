import { saveCacheEntry } from '../../cache/save.js'
import { surveyData } from '../../site/data/survey.js'
import { recordImages, recordUpFinished, recordUpStarted } from '../../state/record-changes.js'
import { recordHoldings } from '../claim.js'
import { builtByUp } from '../image-records.js'
import { inlineRecordFor } from '../observe/inline-content.js'
import { hintsFrom, type Observation, observe, withRecord } from '../observe/observe.js'
import { afterRunning } from '../observe/one-shot-mounts.js'
import { cacheEntryFor } from '../plan/receipt.js'
import type { Run } from '../run.js'
import { startServices } from './start.js'
import type { UpStep } from './step.js'

/** The last step, and the only one that marks the cache. */
export async function runUp(run: Run, step: UpStep): Promise<Observation> {
  const { observation } = step
  const before = withRecord(observation, recordUpStarted(observation.stored.record, inlineRecordFor(observation)))
  const ready = await startServices(run, step, () => observe(run, { hints: hintsFrom(before), reuse: before }))
  run.site.checkout.signal?.throwIfAborted()
  // Only now do the volumes exist that the start has made.
  const held = recordHoldings(run.site, ready, await surveyData(ready, run.site.definition, run.engine))
  const now = withRecord(ready, recordUpFinished(recordImages(held, builtByUp(before, ready))))
  const oneShotMounts = afterRunning(before.live.oneShotMounts, now.live.oneShotMounts)
  saveCacheEntry(cacheEntryFor({ ...now, live: { ...now.live, oneShotMounts } }))
  return now
}
