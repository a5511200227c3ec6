import { resolve } from 'node:path'
import { type Container, isAlive } from '../../docker/containers.js'
import type { Volume } from '../../docker/resources.js'
import { SitectlError } from '../../lib/errors.js'
import { isWithin } from '../../lib/files.js'
import { commandText } from '../../lib/text.js'
import { type CheckoutRecord, claimsOf, isOnDaemon } from '../../state/record.js'
import { foldersOf, type Neighbour, volumesOf } from '../identity/neighbours.js'
import { databaseMounts } from './databases.js'
import { hostPath } from './mounting.js'
import type { DataStore } from './stores.js'
import type { DataSurvey } from './survey.js'

export interface SharingFacts extends DataSurvey {
  name: string
  record: CheckoutRecord
  volumes: Volume[]
  /** Every container that will go on beside the site's own services. */
  bystanders: Container[]
  /** The folders that they were started from and that are no longer there. */
  goneFolders: string[]
}

export type StoreConflict = { store: DataStore } & ({ container: Container } | { neighbour: Neighbour })

/** Two databases on one store destroy it, and even in turns they lock each other out. */
export function findStoreConflict(facts: SharingFacts): StoreConflict | undefined {
  const databases = facts.stores.filter(({ kind, database, inUse }) => database && inUse && kind !== 'anonymous')
  for (const store of databases) {
    const isOurs = store.external || belongsHere(store, facts)
    const neighbour = isOurs ? undefined : usersOf(store, facts).find((each) => store.state === 'present' || each.busy)
    if (neighbour) return { store, neighbour }
    const container = facts.bystanders.find(
      (each) => (isAlive(each) || (!isOurs && each.project !== facts.name)) && runsOn(each, store, facts),
    )
    if (container) return { store, container }
  }
  return undefined
}

/** The other checkouts that use this store. A claim on this very project has been overtaken by ours. */
export function usersOf(
  { kind, source }: Pick<DataStore, 'kind' | 'source'>,
  { name, record, neighbours, daemon }: Pick<SharingFacts, 'name' | 'record' | 'neighbours' | 'daemon'>,
): Neighbour[] {
  return neighbours.filter((each) =>
    kind === 'folder'
      ? each.location && foldersOf({ ...each.record, dir: each.location }).includes(resolve(record.dir, source))
      : claimsOf(each.record).some(
          (claim) =>
            claim.name !== name && !claim.cleaned && isOnDaemon(claim, daemon) && volumesOf(claim).includes(source),
        ),
  )
}

export function storeConflictError(conflict: StoreConflict): SitectlError {
  const { kind, name, source } = conflict.store
  const what = `The database's ${kind} ${source}`
  const ownStore =
    kind === 'folder'
      ? 'Give this checkout a folder of its own, in the Compose file or its override.'
      : `Give this checkout a volume of its own: change or remove the name of "${name}" under volumes, in the Compose file or its override.`
  const refusal = (message: string, ...advice: string[]): SitectlError =>
    new SitectlError(message, { code: 'StoreInUse', advice })
  if ('container' in conflict) {
    const { container } = conflict
    const from = container.workingDir ? `, started from ${container.workingDir}` : ''
    const free = commandText(['docker', isAlive(container) ? 'stop' : 'rm', container.name])
    const advice =
      container.project === conflict.store.project
        ? [`Its service, ${container.service}, is not active in this site now. Stop it first: ${free}`]
        : [ownStore, `Or, if the data is this site's: ${free}`]
    return refusal(`${what} is in use by the container ${container.name}${from}.`, ...advice)
  }
  const { location, record } = conflict.neighbour
  if (location) return refusal(`${what} belongs to another checkout: ${location}`, ownStore)
  return refusal(
    `${what} belongs to a checkout that is no longer there: ${record.dir}`,
    ownStore,
    'Or, if this is the same site, take over its data: sitectl up --adopt',
  )
}

type OwnerFacts = Omit<SharingFacts, 'bystanders' | 'goneFolders'>

/** Whether this is another site's database, which the model only names. */
export function isTakenByOther(store: DataStore, facts: OwnerFacts): boolean {
  return store.database && otherOwnerOf(store, facts) !== undefined
}

/** The other checkout whose data this is. */
export function otherOwnerOf(store: DataStore, facts: OwnerFacts): Neighbour | undefined {
  if (store.external || store.state !== 'present' || belongsHere(store, facts)) return undefined
  return usersOf(store, facts)[0]
}

function belongsHere(
  { kind, source }: DataStore,
  { name, record, volumes }: Pick<SharingFacts, 'name' | 'record' | 'volumes'>,
): boolean {
  if (kind === 'folder') return isWithin(record.dir, resolve(record.dir, source))
  const creator = volumes.find((volume) => volume.name === source)?.project
  return creator === name || claimsOf(record).some((claim) => claim.name === creator)
}

/** Whether this container is a database that keeps its data in the store. `dir` is the checkout. */
export function isDatabaseOn({ service, mounts }: Container, store: DataStore, dir: string): boolean {
  const source = store.kind === 'folder' ? resolve(dir, store.source) : store.source
  return databaseMounts(service, undefined, mounts).some(
    (mount) => mount.source !== undefined && hostPath(mount.source) === source,
  )
}

/** A running container follows its folder through a rename, but still names the old path. */
function runsOn(container: Container, store: DataStore, { record, goneFolders }: SharingFacts): boolean {
  const { workingDir = '' } = container
  const isUnknown = store.state === 'present' && !record.folders?.some(({ source }) => source === store.source)
  const mayHaveMoved = record.formerDirs?.includes(workingDir) || (isUnknown && goneFolders.includes(workingDir))
  return [record.dir, ...(mayHaveMoved ? [workingDir] : [])].some((dir) => isDatabaseOn(container, store, dir))
}
