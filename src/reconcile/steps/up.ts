import { saveCacheEntry } from '../../cache/save.js'
import { modelError } from '../../compose/load.js'
import { DEFAULT_WAIT_SECONDS } from '../../site/health/wait.js'
import { inlineRecordFor } from '../observe/inline-content.js'
import { hintsFrom, type Observation, observe } from '../observe/observe.js'
import { afterRunning } from '../observe/one-shot-mounts.js'
import { cacheEntryFor } from '../plan/receipt.js'
import type { Run } from '../run.js'
import type { ExecuteOptions } from '../runner.js'
import { type ImageEntries, remember } from './between-steps.js'
import { startServices } from './start.js'
import type { Step } from './step.js'

/** The last step, and the only one that marks the cache. */
export async function runUp(run: Run, step: Step, before: Observation, options: ExecuteOptions): Promise<Observation> {
  const { modelResult } = before
  if (!modelResult.model) throw modelError(modelResult.complaint)
  remember(before, { inline: inlineRecordFor(before) })
  const waitSeconds = options.waitSeconds ?? DEFAULT_WAIT_SECONDS
  const ready = await startServices(run, { step, model: modelResult.model, observation: before, waitSeconds }, () =>
    observe(run.site, run.engine, { model: modelResult, hints: hintsFrom(before) }),
  )
  run.site.checkout.signal?.throwIfAborted()
  const images = { ...ready.record.images, ...Object.fromEntries(builtByUp(before, ready)) }
  const now = remember(ready, { images, beforeInit: undefined })
  saveCacheEntry(cacheEntryFor({ ...now, oneShotMounts: afterRunning(before.oneShotMounts, now.oneShotMounts) }))
  return now
}

/** `up` can build too (--build, pull_policy: build), from inputs no older than the recorded ones. */
function builtByUp(before: Observation, after: Observation): ImageEntries {
  return after.builds.flatMap(({ service, image, id }): ImageEntries => {
    const known = after.record.images[service]
    return known && id && id !== before.docker.images.get(image)?.id ? [[service, { ...known, id }]] : []
  })
}
