import { basename, resolve } from 'node:path'
import { type Model, mountedVolumeKeys, replicaCount } from '../../compose/model.js'
import type { Container } from '../../docker/containers.js'
import { isAnonymous, type Volume } from '../../docker/resources.js'
import { isWithin, shortPath } from '../../lib/files.js'
import { unique, uniqueBy } from '../../lib/lists.js'
import type { CreateDefinition } from '../../plugins/schema.js'
import { type CheckoutRecord, type Claim, claimsOf, isOnDaemon, type RecordedStore } from '../../state/record.js'
import { volumesOf } from '../identity/neighbours.js'
import { databaseMounts } from './databases.js'

/** Where a site keeps data. An external volume is listed too, since credentials may open it, but is not in its care. */
export interface DataStore {
  kind: RecordedStore['kind']
  /** Its key in the Compose file, SERVICE:PATH, or the folder. */
  name: string
  /** The volume's name, or the folder's path, which is relative inside the checkout. */
  source: string
  database: boolean
  /** An init volume, or a folder that the definition lists. */
  declared: boolean
  external: boolean
  /** Today's model or a container mounts it. */
  inUse: boolean
  /** The project under which the site has it. */
  project: string | undefined
  /** `elsewhere` is on another daemon, where it may well survive. */
  state: 'present' | 'absent' | 'elsewhere'
  createdAt?: string
  mount?: RecordedStore['mount']
}

export interface StoreFacts {
  dir: string
  name: string | undefined
  model: Model | undefined
  definition: CreateDefinition
  record: CheckoutRecord
  containers: Container[]
  volumes: Volume[]
  daemon: { id: string; root: string }
}

export interface InitVolume {
  key: string
  name: string
}

/** What a build or an install fills, and can fill again. */
const DEPENDENCY_FOLDER =
  /^(node_modules|bower_components|vendor|\.?venv|\.?bundle|__pycache__|site-packages|deps|_build|target|dist|build|obj|\.(next|nuxt|output|angular|svelte-kit|gradle|m2|cache|yarn|pnpm-store))$/

/** Every volume that the site uses or has used. What is in use comes first, and of the rest the latest. */
export function listVolumeStores(facts: StoreFacts): DataStore[] {
  const volumes = new Map(facts.volumes.map((volume) => [volume.name, volume]))
  const recorded = claimsOf(facts.record).flatMap((claim) => recordedVolumes(claim, isOnDaemon(claim, facts.daemon)))
  const here = [
    ...namedVolumes(facts),
    ...anonymousVolumes(facts),
    ...recorded.filter(({ state }) => state !== 'elsewhere'),
    ...labelledVolumes(facts),
  ]
  // A database's data stays that on a branch or profile where only another service mounts it.
  const ofDatabases = new Set(here.filter(({ database }) => database).map(({ source }) => source))
  const judged = uniqueBy(here, ({ source }) => source).map((store): DataStore => {
    const volume = volumes.get(store.source)
    const database = volume ? ofDatabases.has(store.source) : store.database
    return { ...store, database, state: volume ? 'present' : 'absent', createdAt: volume?.createdAt }
  })
  return [...judged, ...recorded.filter(({ state }) => state === 'elsewhere')]
}

/** The folders that may be data stores. Only looking at them tells: one that holds tracked files is none. */
export function listFolderStores({ dir, name, model, definition, record }: StoreFacts): DataStore[] {
  const mounted = Object.entries(model?.services ?? {})
    .flatMap(([service, config]) => databaseMounts(service, config, config.volumes ?? []))
    .flatMap(({ type, source }) =>
      type === 'bind' && source && !source.slice(dir.length).includes('$') ? [resolve(source)] : [],
    )
  const declared = (definition.data_folders ?? []).map((path) => resolve(dir, path))
  const recorded = new Map(record.folders?.map(({ source, database }) => [resolve(dir, source), database]))
  return unique([...declared, ...mounted, ...recorded.keys()])
    .filter((folder) => !isWithin(folder, dir))
    .map((folder) => ({
      ...blankStore('folder', shortPath(dir, folder), shortPath(dir, folder), name),
      database: mounted.includes(folder) || recorded.get(folder) === true,
      declared: declared.includes(folder),
      inUse: declared.includes(folder) || mounted.includes(folder),
    }))
}

/** Whether the site's credentials open it. */
export function isGuarded({ declared, database }: DataStore): boolean {
  return declared || database
}

/** Tells an anonymous volume that Compose has replaced from its successor. */
export function replacedName({ name, source }: DataStore): string {
  return `${name}@${source.slice(0, 12)}`
}

/** A store's name, less what `replacedName` has added. */
export function placeOf({ kind, name }: Pick<DataStore, 'kind' | 'name'>): string {
  return kind === 'anonymous' ? name.replace(/@[0-9a-f]{12}$/, '') : name
}

export function isDependencyFolder(path: string): boolean {
  return DEPENDENCY_FOLDER.test(basename(path))
}

/** A volume that none of the model's services mounts is never created, so it is not required. */
export function initVolumesOf(definition: CreateDefinition, model: Model): InitVolume[] {
  return mountedVolumeKeys(model)
    .filter((key) => isInitVolume(definition, key))
    .map((key) => ({ key, name: model.volumes?.[key]?.name ?? key }))
}

function isInitVolume({ init_volumes }: CreateDefinition, key: string): boolean {
  return init_volumes?.some(({ name }) => name === key) ?? true
}

function namedVolumes({ name, model, definition }: StoreFacts): DataStore[] {
  if (!model) return []
  const services = Object.entries(model.services).filter(([, service]) => replicaCount(service) > 0)
  const ofDatabases = new Set(
    services
      .flatMap(([each, service]) => databaseMounts(each, service, service.volumes ?? []))
      .map(({ source }) => source),
  )
  return mountedVolumeKeys(model).map((key) => ({
    ...blankStore('volume', key, model.volumes?.[key]?.name ?? key, name),
    database: ofDatabases.has(key),
    declared: isInitVolume(definition, key),
    external: model.volumes?.[key]?.external === true,
    inUse: true,
  }))
}

function anonymousVolumes({ name, model, containers }: StoreFacts): DataStore[] {
  const borrows = ({ service }: Container): number => Number(Boolean(model?.services[service]?.volumes_from))
  const replicas = containers.filter(({ role }) => role === 'replica').sort((a, b) => borrows(a) - borrows(b))
  return replicas.flatMap(({ service, replica, mounts }) => {
    const ofDatabase = databaseMounts(service, model?.services[service], mounts)
    return mounts
      .filter(({ type, source, target }) => type === 'volume' && isAnonymous(source) && !isDependencyFolder(target))
      .map((mount) => ({
        ...blankStore('anonymous', `${service}${replica > 1 ? `-${replica}` : ''}:${mount.target}`, mount.source, name),
        database: ofDatabase.includes(mount),
        inUse: true,
        mount: { service, replica, path: mount.target },
      }))
  })
}

function recordedVolumes(claim: Claim, here: boolean): DataStore[] {
  const known = new Map(claim.stores?.map((store) => [store.source, store]))
  return volumesOf(claim).map((source) => ({
    ...blankStore('volume', source, source, claim.name),
    ...known.get(source),
    declared: claim.initVolumes.includes(source),
    external: claim.externalVolumes.includes(source),
    state: here ? 'absent' : 'elsewhere',
  }))
}

/** Volumes of another profile or branch, of which there is no record. */
function labelledVolumes({ name, definition, volumes }: StoreFacts): DataStore[] {
  return volumes.flatMap(({ name: source, project, key }) =>
    project === name && key
      ? [{ ...blankStore('volume', key, source, name), declared: isInitVolume(definition, key) }]
      : [],
  )
}

function blankStore(kind: DataStore['kind'], name: string, source: string, project: string | undefined): DataStore {
  return {
    kind,
    name,
    source,
    project,
    database: false,
    declared: false,
    external: false,
    inUse: false,
    state: 'absent',
  }
}
