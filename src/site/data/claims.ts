import type { Container } from '../../docker/containers.js'
import type { Volume } from '../../docker/resources.js'
import { uniqueBy } from '../../lib/lists.js'
import { type CheckoutRecord, type Claim, claimsOf, isOnDaemon, type RecordedStore } from '../../state/record.js'
import type { Ownership } from '../../state/record-changes.js'
import { volumesOf } from '../identity/neighbours.js'
import { isTakenByOther } from './sharing.js'
import type { DataStore } from './stores.js'
import type { DataSurvey } from './survey.js'

export type Holdings = Pick<Ownership, 'project' | 'earlierProjects' | 'folders'>

export interface HoldingFacts extends DataSurvey {
  volumes: Volume[]
  name: string
  record: CheckoutRecord
  /** Those of other projects. */
  otherContainers: Container[]
  now: number
}

/** What the record is to say of the site's data: all that it uses now, and all that survives of what it used before. */
export function holdingsOf(facts: HoldingFacts): Holdings {
  const { name, record, daemon, otherContainers, now } = facts
  const stores = facts.stores.filter((store) => !isTakenByOther(store, facts))
  const held = stores.filter(({ state, inUse }) => state === 'present' || (state === 'absent' && inUse))
  const volumes = withoutReplaced(held.filter(({ kind, project }) => kind !== 'folder' && project === name))
  const sourcesOf = (chosen: DataStore[]): string[] => chosen.map(({ source }) => source)
  const isCurrent = (claim: Claim): boolean => claim.name === name && isOnDaemon(claim, daemon)
  const present = new Set(sourcesOf(held.filter(({ state }) => state === 'present')))
  const earlier = claimsOf(record)
    .filter((claim) => !isCurrent(claim))
    .map((claim) => (isOnDaemon(claim, daemon) ? narrowed(claim, present) : claim))
  return {
    project: {
      ...claimsOf(record).find(isCurrent),
      name,
      daemon: daemon.id,
      daemonRoot: daemon.root,
      claimedAt: now,
      cleaned: undefined,
      initVolumes: sourcesOf(volumes.filter(({ declared }) => declared)),
      externalVolumes: sourcesOf(volumes.filter(({ external }) => external)),
      stores: volumes.map(recorded),
    },
    earlierProjects: earlier.filter(
      (claim) => volumesOf(claim).length > 0 || otherContainers.some(({ project }) => project === claim.name),
    ),
    folders: held.filter(({ kind }) => kind === 'folder').map(recorded),
  }
}

/** What is left to the site once a clean has removed the stores with these sources. */
export function holdingsAfterClean(facts: HoldingFacts, removed: string[]): Holdings {
  const stores = facts.stores.filter(({ source, state }) => state === 'present' && !removed.includes(source))
  const { project, ...rest } = holdingsOf({ ...facts, stores })
  return { ...rest, project: project && volumesOf(project).length > 0 ? { ...project, cleaned: true } : undefined }
}

/** Plain Compose gives a new container a new anonymous volume. Only a database's old one is worth remembering. */
function withoutReplaced(stores: DataStore[]): DataStore[] {
  const latest = new Set(uniqueBy(stores, ({ name }) => name))
  return stores.filter((store) => store.kind !== 'anonymous' || store.database || latest.has(store))
}

function narrowed(claim: Claim, present: Set<string>): Claim {
  return {
    ...claim,
    initVolumes: claim.initVolumes.filter((name) => present.has(name)),
    externalVolumes: claim.externalVolumes.filter((name) => present.has(name)),
    stores: claim.stores?.filter(({ source }) => present.has(source)),
  }
}

function recorded({ kind, name, source, database, createdAt, mount }: DataStore): RecordedStore {
  return { kind, name, source, database, createdAt, mount }
}
