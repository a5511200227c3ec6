import { resolve } from 'node:path'
import { hostMounts } from '../../compose/model.js'
import { repositoryOf } from '../../docker/image-reference.js'
import { isSameImageName } from '../../docker/images.js'
import { SitectlError, usageError } from '../../lib/errors.js'
import { isWithin, resolveParents } from '../../lib/files.js'
import { digest, fileDigest } from '../../lib/fingerprint.js'
import { uniqueBy } from '../../lib/lists.js'
import { abridge } from '../../lib/text.js'
import type { CreateDefinition } from '../../plugins/schema.js'
import { isEnvFile } from '../../site/artifacts/copy.js'
import { valueAt } from '../../site/artifacts/generated-keys.js'
import { artifactUses } from '../../site/artifacts/uses.js'
import { databaseMounts, isDataPath } from '../../site/data/databases.js'
import { type DataStore, placeOf, replacedName } from '../../site/data/stores.js'
import type { DataSurvey } from '../../site/data/survey.js'
import type { SiteFacts } from '../../site/facts.js'
import { bestModel } from '../../site/identity/identify.js'
import type { Snapshot } from '../../snapshots/library.js'
import type { StoreFacts } from '../../snapshots/manifest.js'
import { brokenStores } from '../guards.js'
import { nameOf, reasonToLeaveOut, secretArtifacts } from './contents.js'
import { differingKeys } from './env-keys.js'
import { databasesOn } from './writers.js'

export interface RestoreFacts extends SiteFacts {
  survey: DataSurvey
  definition: CreateDefinition
  /** The paths at which each service's image asks for a volume. */
  imageVolumes: Record<string, string[]>
}

export interface RestorePlan {
  /** The site's stores that get the snapshot's data, each under its name in the snapshot. */
  stores: DataStore[]
  /** The snapshot's stores that the site does not have. */
  skipped: string[]
  /** The site's stores that keep their data. */
  untouched: DataStore[]
  /** What an unfinished restore left half filled, and this snapshot does not hold. */
  emptied: DataStore[]
  /** The credentials that are put back: paths, and PATH:KEY for a key of an env file. */
  credentials: string[]
  /** The databases that now have another image than the one that wrote the snapshot. */
  otherImages: { service: string; image: string }[]
}

/** A snapshot may be a stranger's, so it only names stores. Where they are is for the site to say. */
export function planRestore(facts: RestoreFacts, snapshot: Snapshot, only: string[]): RestorePlan {
  const own = facts.survey.stores.filter((store) => !reasonToLeaveOut(facts, facts.survey, store))
  const matched = matchStores(facts, own, chooseStores(snapshot.stores, only), snapshot.importedAt !== undefined)
  const stores = matched.flatMap(({ store }) => store ?? [])
  if (stores.length === 0) {
    throw new SitectlError(
      `This site has none of the data stores of the snapshot ${snapshot.name}. Nothing was changed.`,
      {
        code: 'StoreMissing',
        details: [
          `The snapshot has: ${abridge(matched.map(({ saved }) => saved.name))}`,
          `The site has: ${abridge(own.map(({ name }) => name)) || 'none'}`,
        ],
        advice: snapshot.git?.branch ? [`It was made on the branch ${snapshot.git.branch}.`] : [],
      },
    )
  }
  const others = own.filter(({ source }) => !stores.some((each) => each.source === source))
  const emptied = only.length === 0 ? brokenStores(facts, others) : []
  const untouched = others.filter(
    ({ state, source, inUse }) => state === 'present' && inUse && !emptied.some((each) => each.source === source),
  )
  return {
    stores,
    skipped: matched.flatMap(({ saved, store }) => (store ? [] : [saved.name])),
    untouched,
    emptied,
    credentials: credentialsToRestore(facts, snapshot, stores, untouched, only),
    otherImages: uniqueBy(
      matched.flatMap(({ saved, store, isApart }) => (store && !isApart ? otherImagesOf(facts, saved, store) : [])),
      ({ service }) => service,
    ),
  }
}

/** Finds the site's store for each of these, among its `own`. It gets the name that the data comes under. */
export function matchStores<Saved extends StoreFacts>(
  facts: RestoreFacts,
  own: DataStore[],
  chosen: Saved[],
  isImported: boolean,
): { saved: Saved; store: DataStore | undefined; isApart: boolean }[] {
  return chosen.map((saved) => {
    const name = placeOf(saved)
    const isSaved = (store: DataStore): boolean =>
      nameOf(facts, store) === name && (store.state === 'present' || store.inUse)
    const current = own.find(isSaved) ?? newAnonymousStore(facts, { ...saved, name }, isImported)
    // By itself, the data of a replaced volume takes its successor's place. Beside that, it stays apart.
    const isApart = name !== saved.name && chosen.find((each) => placeOf(each) === name) !== saved
    const store = isApart && current ? storeApart(own, current, saved.name) : current
    return { saved, isApart, store: store && { ...store, name: saved.name } }
  })
}

/** Without names, all of them. */
export function chooseStores<Store extends { name: string }>(stores: Store[], only: string[]): Store[] {
  const names = only.map((name) => name.replace(/^\.\/|\/$/g, ''))
  const unknown = names.find((name) => !stores.some((store) => store.name === name))
  if (unknown !== undefined)
    throw usageError(
      `There is no data store named "${unknown}".`,
      `There are: ${
        abridge(
          stores.map(({ name }) => name),
          20,
        ) || 'none'
      }`,
    )
  return names.length === 0 ? stores : stores.filter(({ name }) => names.includes(name))
}

function storeApart(own: DataStore[], successor: DataStore, name: string): DataStore {
  const source = `${name.slice(-12)}${digest([successor.source, name]).repeat(2)}`.slice(0, 64)
  return (
    own.find((store) => store.state === 'present' && !store.inUse && replacedName(store) === name) ?? {
      ...successor,
      source,
      state: 'absent',
      inUse: false,
    }
  )
}

/** After a clean, no container says which anonymous volumes the site has. */
function newAnonymousStore(
  { identity, live, imageVolumes }: RestoreFacts,
  saved: StoreFacts,
  isImported: boolean,
): DataStore | undefined {
  const [, container = '', path = ''] = /^([^:]+):(\/[^@]*)$/.exec(saved.name) ?? []
  const services = bestModel(identity.loaded)?.services ?? {}
  const service = Object.hasOwn(services, container) ? container : container.replace(/-\d+$/, '')
  const config = Object.hasOwn(services, service) ? services[service] : undefined
  const replica = Number(container.slice(service.length + 1) || 1)
  const hasContainer = live.containers.some(
    (each) => each.role === 'replica' && each.service === service && each.replica === replica,
  )
  if (saved.kind !== 'anonymous' || !config || hasContainer) return undefined
  const declared = config.volumes?.find(({ target }) => target === path)
  const database = databaseMounts(service, config, [{ type: 'volume', target: path }]).length > 0
  // At any other path, a stranger's files would cover the image's own.
  const isSites = declared
    ? declared.type === 'volume' && !declared.source
    : !isImported || imageVolumes[service]?.includes(path) || isDataPath(path)
  if (!isSites) return undefined
  const source = digest([identity.name, saved.name, live.at]).repeat(2)
  return {
    kind: 'anonymous',
    name: saved.name,
    source,
    project: identity.name,
    database,
    declared: false,
    external: false,
    inUse: true,
    state: 'absent',
    mount: { service, replica, path },
  }
}

function credentialsToRestore(
  facts: RestoreFacts,
  snapshot: Snapshot,
  stores: DataStore[],
  untouched: DataStore[],
  only: string[],
): string[] {
  const uses = artifactUses(facts, facts.definition)
  const artifacts = secretArtifacts(facts, facts.definition)
  const files = snapshot.credentials.flatMap(({ path, sha256, keys }) => {
    const file = resolve(uses.dir, path)
    const artifact = artifacts.find((each) =>
      each.path.endsWith('/') ? isWithin(each.file, file) : each.file === file,
    )
    // After a clean, a copy's env file is left with only its own name and ports.
    const now = artifact?.fault ? undefined : fileDigest(file)
    // An env file that exists has the user's settings in it.
    if (
      keys ||
      !artifact ||
      !isWithin(uses.dir, resolveParents(file)) ||
      (now && (sha256.startsWith(now) || isEnvFile(artifact, uses)))
    )
      return []
    return [{ path, exists: now !== undefined }]
  })
  const differing = [...files, ...differingKeys(uses.dir, facts.definition, snapshot)]
  const replacing = differing.filter(({ exists }) => exists).map(({ path }) => path)
  const staying = untouched.filter(({ database }) => database)
  if (replacing.length === 0 || staying.length === 0) return differing.map(({ path }) => path)
  if (!stores.some(({ database }) => database)) return differing.filter(({ exists }) => !exists).map(({ path }) => path)
  // A database that came later has its own secrets, unless it shares one of these.
  const shared = usedByDatabases(facts, staying, replacing)
  const contested = usedByDatabases(facts, stores, shared)
  if (contested.length === 0) return differing.map(({ path }) => path).filter((path) => !shared.includes(path))
  throw new SitectlError(
    `The snapshot has another ${abridge(contested)}, which would not open ${abridge(staying.map(({ name }) => name))}. Nothing was changed.`,
    {
      code: 'CredentialsDiffer',
      advice: [
        only.length > 0
          ? 'Restore all of the snapshot, without --only.'
          : 'Delete the data first, which saves a snapshot of it: sitectl compose clean',
      ],
    },
  )
}

/** Those of these credentials that a database on one of the stores mounts, or has the value of. */
function usedByDatabases(facts: RestoreFacts, stores: DataStore[], paths: string[]): string[] {
  const { dir } = facts.identity.project
  const model = bestModel(facts.identity.loaded)
  const services = stores
    .flatMap((store) => databasesOn(store, model, facts))
    .map((name) => model?.services[name] ?? {})
  const mounts = services.flatMap((service) => (model ? hostMounts(model, service) : []))
  const settings = services.flatMap(({ environment = {}, command }) => [
    ...Object.values(environment),
    ...(command ?? []),
  ])
  return paths.filter((path) => {
    const value = valueAt(dir, path)
    const isSetting = value && settings.some((each) => each?.includes(value))
    return isSetting || mounts.some((mount) => isWithin(mount.path, resolve(dir, path)))
  })
}

/** The name of a built image differs between checkouts, and only the user can get an old build back. */
export function otherImagesOf(facts: RestoreFacts, saved: StoreFacts, store: DataStore): RestorePlan['otherImages'] {
  const model = bestModel(facts.identity.loaded)
  return databasesOn(store, model, facts).flatMap((service) => {
    const { image, imageId } =
      saved.services.find((each) => each.service === service) ??
      (saved.services.length === 1 ? saved.services[0] : undefined) ??
      {}
    const config = model?.services[service]
    if (!config?.image || config.build || !image || !repositoryOf(image) || image.startsWith('sha256:')) return []
    const isSame = isSameImageName(image, config.image) || facts.live.images.get(config.image)?.id === (imageId ?? '')
    return isSame ? [] : [{ service, image }]
  })
}
