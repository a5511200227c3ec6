import { saveCacheEntry } from '../../cache/save.js'
import { isAlive } from '../../docker/containers.js'
import { passwordsToRecord } from '../../site/data/passwords.js'
import type { DataStore } from '../../site/data/stores.js'
import { surveyData } from '../../site/data/survey.js'
import { modelOf } from '../../site/identity/identify.js'
import type { CheckoutRecord } from '../../state/record.js'
import {
  recordDatabasePasswords,
  recordHooksRun,
  recordImages,
  recordInitApplied,
  recordUpFinished,
  recordUpStarted,
} from '../../state/record-changes.js'
import { recordHoldings } from '../claim.js'
import { builtByUp } from '../image-records.js'
import { afterStart, beforeStart } from '../last-start.js'
import { makeMountFolders } from '../mount-folders.js'
import { tellOfMissingFiles } from '../notices.js'
import { hintsFrom, type Observation, observe, withRecord } from '../observe/observe.js'
import { cacheEntryFor } from '../plan/receipt.js'
import { restartsDue } from '../plan/restart-step.js'
import type { Run } from '../run.js'
import { unpauseRuns } from '../snapshots/paused-runs.js'
import { beginStart, runUpCommands, waitUntilReady } from './start.js'
import type { UpStep } from './step.js'

/** Starts the services and waits for them. Only this marks the cache, and only when no restart is due any more. */
export async function runUp(run: Run, step: UpStep): Promise<Observation> {
  const { observation } = step
  await tellOfMissingFiles(run, observation, [step])
  await makeMountFolders(observation)
  await unpauseRuns(run, observation)
  const known = notePasswords(observation, observation.stored.record, observation.survey?.stores ?? [], false)
  let before = withRecord(observation, recordUpStarted(known, beforeStart(observation)))
  const observeAgain = (): Promise<Observation> => observe(run, { hints: hintsFrom(before), reuse: before })
  const start = beginStart(run, step, before.stored.record.lastStart?.crashes)
  await runUpCommands(start)
  before = withRecord(before, recordHooksRun(before.stored.record))
  // A service that holds a dead address might never become healthy, so it is restarted before the wait.
  const early = step.kind === 'up' && observation.live.containers.some(isAlive) ? await observeAgain() : undefined
  const isReady = !early || restartsDue(early).length === 0
  const ready = isReady ? await waitUntilReady(start, observeAgain) : early
  run.site.checkout.signal?.throwIfAborted()

  // Only now do the volumes exist that the start has made.
  const survey = await surveyData(ready, run.site.definition, run.engine)
  const held = notePasswords(ready, recordHoldings(run.site, ready, survey), survey.stores, isReady)
  const record = recordImages(held, builtByUp(before, ready))
  if (restartsDue(ready).length > 0)
    return { ...withRecord(ready, recordInitApplied(record)), survey: observation.survey }
  const now = withRecord(ready, recordUpFinished(record, afterStart(ready)))
  saveCacheEntry(cacheEntryFor(now, observation.stored.entry))
  return now
}

function notePasswords(
  { identity }: Observation,
  record: CheckoutRecord,
  stores: DataStore[],
  isReady: boolean,
): CheckoutRecord {
  const passwords = passwordsToRecord(
    identity.project.dir,
    modelOf(identity),
    stores,
    record.databasePasswords,
    isReady,
  )
  return recordDatabasePasswords(record, passwords)
}
