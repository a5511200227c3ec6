import type { Model } from '../compose/model.js'
import type { SitectlError } from '../lib/errors.js'
import { artifactUses, credentialsAmong } from '../site/artifacts/uses.js'
import { guardedData, lostCredentials, secretLostError } from '../site/data/credentials.js'
import { findStoreConflict, storeConflictError } from '../site/data/sharing.js'
import type { DataStore } from '../site/data/stores.js'
import type { DataSurvey } from '../site/data/survey.js'
import type { SiteFacts } from '../site/facts.js'
import { linkNameError, otherOwner, ownerError } from '../site/identity/ownership.js'
import { knowsCredentials } from '../state/record.js'
import type { Observation } from './observe/observe.js'
import type { StartSurvey } from './observe/start-survey.js'
import { stoppedBy } from './plan/preparation.js'
import type { Run } from './run.js'
import type { Step } from './steps/step.js'

// The checks that keep one checkout from harming another's data, or locking itself out of its own.

export function checkOwnership(run: Run, facts: SiteFacts, survey: DataSurvey): void {
  const error = ownershipError(run, facts, survey)
  if (error) throw error
}

export function ownershipError(
  { site }: Run,
  { identity, stored, live }: SiteFacts,
  { daemon, neighbours }: DataSurvey,
): SitectlError | undefined {
  if (identity.name === undefined) return undefined
  const facts = { name: identity.name, record: stored.record, neighbours, daemon, live }
  const owner = otherOwner(facts)
  return owner ? ownerError(site.checkout, facts, owner) : linkNameError(site.checkout, facts)
}

/** `steps` may stop some containers first. `model` has the services that are to start. */
export function checkStoresFree({ stored, live }: SiteFacts, survey: StartSurvey, model: Model, steps: Step[]): void {
  const stopped = new Set(stoppedBy(steps).map(({ id }) => id))
  const unwanted = live.containers.filter(
    ({ role, service }) => role === 'replica' && !Object.hasOwn(model.services, service),
  )
  const bystanders = [...live.otherContainers, ...unwanted].filter(({ id }) => !stopped.has(id))
  const conflict = findStoreConflict({
    ...survey,
    name: model.name,
    record: stored.record,
    volumes: live.volumes,
    bystanders,
  })
  if (conflict) throw storeConflictError(conflict)
}

export async function checkCredentials(run: Run, observation: Observation, stores: DataStore[]): Promise<void> {
  const { identity, wanted, live, stored } = observation
  const credentials = credentialsAmong(live.artifacts, artifactUses(observation, wanted.definition))
  const lost = lostCredentials(credentials, stored.record)
  if (lost.length === 0) return
  const guarded = guardedData(stores)
  // Plain Compose makes the volumes of a fresh clone before it fails on the missing secret.
  const data = knowsCredentials(stored.record) || stored.damaged ? guarded : await withoutEmptyVolumes(run, guarded)
  if (data.length > 0) throw secretLostError(lost, data, identity.name)
}

async function withoutEmptyVolumes({ site, engine }: Run, stores: DataStore[]): Promise<DataStore[]> {
  const kept: DataStore[] = []
  for (const store of stores) {
    const canLook = store.kind !== 'folder' && store.state === 'present'
    const { isVolumeEmpty } = await import('../docker/archive.js')
    if (!canLook || !(await isVolumeEmpty(engine, site.checkout, store.source))) kept.push(store)
  }
  return kept
}
