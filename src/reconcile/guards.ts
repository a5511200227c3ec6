import { activePart, type Model } from '../compose/model.js'
import type { Container } from '../docker/containers.js'
import { SitectlError } from '../lib/errors.js'
import { commandText } from '../lib/text.js'
import { artifactUses, credentialsAmong } from '../site/artifacts/uses.js'
import { guardedData, lostCredentials, secretLostError, storeLabel } from '../site/data/credentials.js'
import { hasData } from '../site/data/emptiness.js'
import { isMountedBy } from '../site/data/mounting.js'
import { findStoreConflict, otherOwnerOf, storeConflictError } from '../site/data/sharing.js'
import type { DataStore } from '../site/data/stores.js'
import type { DataSurvey } from '../site/data/survey.js'
import type { SiteFacts } from '../site/facts.js'
import { formerDirMountedBy } from '../site/identity/former-mounts.js'
import { bestModel } from '../site/identity/identify.js'
import { linkNameError, otherOwner, ownerError } from '../site/identity/ownership.js'
import { knowsCredentials, type UnfinishedRestore } from '../state/record.js'
import type { Observation } from './observe/observe.js'
import type { StartSurvey } from './observe/start-survey.js'
import { stoppedBy } from './plan/preparation.js'
import type { Run } from './run.js'
import type { Step } from './steps/step.js'

// The checks that keep one checkout from harming another's data, or locking itself out of its own.

export function checkOwnership(
  { site }: Run,
  { identity, stored, live }: SiteFacts,
  { daemon, neighbours }: DataSurvey,
): void {
  if (identity.name === undefined) return
  const facts = { name: identity.name, record: stored.record, neighbours, daemon, live }
  const owner = otherOwner(facts)
  const error = owner ? ownerError(site.checkout, facts, owner) : linkNameError(site.checkout, facts)
  if (error) throw error
}

/** `steps` may stop some containers first. `model` has the services that are to start. */
export function checkStoresFree(facts: SiteFacts, survey: StartSurvey, model: Model, steps: Step[]): void {
  const { identity, stored, live } = facts
  const { dir, profiles } = identity.project
  // What a plain up would run beside them is no stranger.
  const wanted = { ...activePart(bestModel(identity.loaded) ?? model, profiles).services, ...model.services }
  const stopped = new Set(stoppedBy(steps).map(({ id }) => id))
  const unwanted = live.containers.filter(({ role, service }) => role === 'replica' && !Object.hasOwn(wanted, service))
  const bystanders = [...live.otherContainers, ...unwanted].filter(({ id }) => !stopped.has(id))
  const conflict = findStoreConflict({
    ...survey,
    stores: survey.stores.filter((store) => isMountedBy(model, store, dir)),
    name: model.name,
    record: stored.record,
    volumes: live.volumes,
    bystanders,
  })
  if (conflict) throw storeConflictError(conflict)
}

/** A reconcile gives this checkout a volume of its own. Until then, Compose would mount the other copy's. */
export function checkMountsNoCopysData(
  { identity, stored, live }: SiteFacts,
  survey: DataSurvey,
  history: string[],
): void {
  const { record } = stored
  const facts = { ...survey, name: identity.name ?? '', record, volumes: live.volumes }
  for (const store of survey.stores.filter(
    ({ kind, source }) => kind === 'volume' && !record.uses?.volumes?.includes(source),
  )) {
    const { location, record: other } = otherOwnerOf(store, facts) ?? {}
    if (!location || !other?.history?.some((root) => history.includes(root))) continue
    throw new SitectlError(`The volume ${store.source} belongs to another copy of this site: ${location}`, {
      code: 'StoreInUse',
      advice: ['Give this checkout a volume of its own: sitectl up'],
    })
  }
}

/** For a command that would start these containers as they are. */
export function checkCanStartAgain(facts: SiteFacts, containers: Container[]): void {
  const former = containers.map((each) => formerDirMountedBy(each, facts)).find(Boolean)
  if (!former) return
  throw new SitectlError(`This site's containers still mount files in ${former}, where it was before it moved.`, {
    code: 'SiteMoved',
    advice: ['Start it in its new place first: sitectl up'],
  })
}

/** Compose's `down -v` deletes every volume that the model names, whoever made it. */
export function checkWipesOwnData({ identity, stored, live }: SiteFacts, survey: DataSurvey): void {
  const facts = { ...survey, name: identity.name ?? '', record: stored.record, volumes: live.volumes }
  for (const store of survey.stores.filter(({ kind, inUse }) => kind === 'volume' && inUse)) {
    const neighbour = otherOwnerOf(store, facts)
    if (!neighbour) continue
    throw new SitectlError(
      `The volume ${store.source} belongs to another checkout, ${neighbour.location ?? neighbour.record.dir}, so nothing was removed.`,
      { code: 'StoreInUse', advice: ["Remove only this site's data: sitectl compose clean"] },
    )
  }
}

export async function checkCredentials(run: Run, observation: Observation, stores: DataStore[]): Promise<void> {
  const { identity, wanted, live, stored } = observation
  const credentials = credentialsAmong(live.artifacts, artifactUses(observation, wanted.definition))
  const lost = lostCredentials(credentials, stored.record)
  const guarded = guardedData(stores)
  if (guarded.length === 0) return
  // Plain Compose makes the volumes of a fresh clone before it fails on the missing secret.
  if (lost.length > 0 && (knowsCredentials(stored.record) || stored.damaged || (await hasData(run, guarded)))) {
    const { waysToGetBack } = await import('./lost-secrets.js')
    throw secretLostError(lost, guarded, identity.name, await waysToGetBack(run.engine, observation, lost))
  }
  const fresh = credentials.filter(({ generated, fingerprint, remade }) => generated && !fingerprint && !remade)
  if (fresh.length > 0)
    await (await import('./new-credentials.js')).checkNewCredentials(run, observation, fresh, guarded)
}

/** Half-restored data may look whole to the service that reads it. */
export function checkNoUnfinishedRestore(facts: SiteFacts, stores: DataStore[]): void {
  const unfinished = facts.stored.record.unfinishedRestore
  const broken = brokenStores(facts, stores).filter(
    ({ kind, project, state }) => state === 'present' && (kind === 'folder' || project === facts.identity.name),
  )
  if (!unfinished || broken.length === 0) return
  const work = unfinished.fork ? 'fork' : 'restore'
  throw new SitectlError(`The ${work} of ${unfinished.snapshot} did not finish, so the data is not whole.`, {
    code: 'RestoreUnfinished',
    details: broken.map(storeLabel),
    advice: unfinishedRestoreAdvice(unfinished),
  })
}

export function unfinishedRestoreAdvice({ snapshot, flags = [], undoable, fork }: UnfinishedRestore): string[] {
  if (fork) return [`Repeat it: ${commandText(['cd', fork.from])} && ${commandText(['sitectl', 'fork', fork.to])}`]
  return [
    `Repeat it: ${commandText(['sitectl', 'snapshot', 'restore', snapshot, ...flags])}`,
    ...(undoable ? ['Or go back to the data from before it: sitectl undo'] : []),
  ]
}

/** A folder that the restore has emptied is as broken as one that it has half filled. */
export function brokenStores({ stored }: SiteFacts, stores: DataStore[]): DataStore[] {
  const sources = stored.record.unfinishedRestore?.stores ?? []
  return stores.flatMap((store): DataStore[] => {
    if (!sources.includes(store.source)) return []
    return store.kind === 'folder' ? [{ ...store, state: 'present' }] : store.state === 'absent' ? [] : [store]
  })
}
