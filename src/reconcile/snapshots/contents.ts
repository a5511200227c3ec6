import { existsSync } from 'node:fs'
import { relative, resolve } from 'node:path'
import { imageName } from '../../compose/model.js'
import { walk } from '../../lib/file-tree.js'
import { isWithin, realPathIfReachable, resolveParents } from '../../lib/files.js'
import { unique } from '../../lib/lists.js'
import type { CreateDefinition } from '../../plugins/schema.js'
import type { Artifact } from '../../site/artifacts/kind.js'
import { isSavedWhole, kindOf } from '../../site/artifacts/kinds.js'
import { observeDeclaredArtifacts } from '../../site/artifacts/observe.js'
import { artifactUses } from '../../site/artifacts/uses.js'
import { libraryOf } from '../../site/data/library.js'
import { mountsStore, servicesMounting } from '../../site/data/mounting.js'
import { usersOf } from '../../site/data/sharing.js'
import { type DataStore, replacedName } from '../../site/data/stores.js'
import type { DataSurvey } from '../../site/data/survey.js'
import type { SiteFacts } from '../../site/facts.js'
import { bestModel } from '../../site/identity/identify.js'
import type { SnapshotFacts, StoreFacts } from '../../snapshots/manifest.js'
import { PLACEHOLDER_HASH } from '../plan/preparation.js'
import { databasesOn, provenWriter } from './writers.js'

/** All that a snapshot of a site would hold, and what it would say of it. */
export interface SnapshotContents {
  facts: SiteFacts
  library: string
  stores: SavableStore[]
  /** The files of its credentials, relative to the checkout. */
  credentials: string[]
  leftOut: SnapshotFacts['leftOut']
}

export type SavableStore = DataStore & Pick<StoreFacts, 'services'>

const MOST_CREDENTIAL_FILES = 200

export function contentsOf(facts: SiteFacts, survey: DataSurvey, definition: CreateDefinition): SnapshotContents {
  // An empty folder is saved too, or a restore would leave later files beside the old database.
  const isEmptyFolder = (store: DataStore): boolean =>
    store.kind === 'folder' && store.inUse && existsSync(resolve(facts.identity.project.dir, store.source))
  const judged = survey.stores
    .filter((store) => store.state === 'present' || isEmptyFolder(store))
    .map((store) => ({ store, reason: reasonToLeaveOut(facts, survey, store) }))
  const stores = judged.flatMap(({ store, reason }) =>
    reason ? [] : [{ ...store, name: nameOf(facts, store), services: servicesOf(facts, store) }],
  )
  const isRepeat = ({ name }: DataStore, index: number): boolean =>
    stores.findIndex((each) => each.name === name) < index
  return {
    facts,
    library: libraryOf(facts.stored.record),
    // An anonymous volume that plain Compose has replaced has the name of its successor.
    stores: stores.map((store, index) => (isRepeat(store, index) ? { ...store, name: replacedName(store) } : store)),
    credentials: credentialFiles(facts, definition),
    leftOut: judged.flatMap(({ store, reason }) => (reason ? [{ name: store.name, reason }] : [])),
  }
}

/** Why a store is not in this checkout's care. A restore does not write to such a one either. */
export function reasonToLeaveOut(
  { identity, stored, live }: SiteFacts,
  survey: DataSurvey,
  store: DataStore,
): string | undefined {
  const {
    name = '',
    project: { dir },
  } = identity
  if (store.external) return 'external'
  if (store.kind === 'folder')
    return isWithin(dir, realPathIfReachable(resolve(dir, store.source)) ?? resolveParents(resolve(dir, store.source)))
      ? undefined
      : 'outside'
  if (store.project !== name || store.state === 'elsewhere') return 'earlier-name'
  const creator = live.volumes.find((volume) => volume.name === store.source)?.project
  const isShared =
    creator !== name && usersOf(store, { ...survey, name, record: stored.record }).some(({ location }) => location)
  return isShared ? 'other-site' : undefined
}

/** The first release recorded a volume without its key. */
export function nameOf({ live }: SiteFacts, { kind, name, source }: DataStore): string {
  return kind === 'volume' && name === source
    ? (live.volumes.find((volume) => volume.name === source)?.key ?? name)
    : name
}

/** The declared artifacts that a snapshot may hold and a restore may write. */
export function secretArtifacts(facts: SiteFacts, definition: CreateDefinition): Artifact[] {
  const uses = artifactUses(facts, definition)
  return observeDeclaredArtifacts(uses.dir, definition.init_artifacts ?? []).filter((each) =>
    kindOf(each).isSecret(each, uses),
  )
}

/** An edited copy is the user's own. No command deletes it, and it may hold their keys to other services. */
function credentialFiles(facts: SiteFacts, definition: CreateDefinition): string[] {
  const uses = artifactUses(facts, definition)
  return secretArtifacts(facts, definition)
    .filter((each) => isSavedWhole(each, uses))
    .flatMap(({ file }) => [...walk(file)].filter(({ stats }) => stats.isFile()).slice(0, MOST_CREDENTIAL_FILES))
    .map(({ path }) => relative(uses.dir, path))
}

function servicesOf(facts: SiteFacts, store: DataStore): StoreFacts['services'] {
  const { identity, live } = facts
  const { dir, settings } = identity.project
  const model = bestModel(identity.loaded)
  const containers = live.containers.filter(
    (each) => each.role === 'replica' && each.configHash !== PLACEHOLDER_HASH && mountsStore(each, store, dir),
  )
  const writer = provenWriter(facts, store)
  const databases = databasesOn(store, model, facts)
  return unique([...servicesMounting(model, store, dir), ...containers.map(({ service }) => service)]).map(
    (service) => {
      const ran = (databases.includes(service) && writer) || containers.find((each) => each.service === service)
      return ran
        ? { service, image: ran.image, imageId: ran.imageId }
        : { service, image: model && imageName(model, service, settings) }
    },
  )
}
