import { imageName, type Model } from '../../compose/model.js'
import { type Container, isAlive } from '../../docker/containers.js'
import { runsImage } from '../../docker/images.js'
import { unique } from '../../lib/lists.js'
import { databasesOf } from '../../site/data/databases.js'
import { mountsStore, servicesMounting } from '../../site/data/mounting.js'
import { isDatabaseOn } from '../../site/data/sharing.js'
import type { DataStore } from '../../site/data/stores.js'
import type { SiteFacts } from '../../site/facts.js'
import { oneShotsOf } from '../../site/health/health.js'
import { bestModel, type Identity } from '../../site/identity/identify.js'
import type { Writer } from '../../state/record.js'
import type { StartSurvey } from '../observe/start-survey.js'

// Which image last wrote a database's data. Another version may convert it, with no way back.

/**
 * The databases that are about to start on another image, or on unsaved data of which nothing says who wrote it. `building` are
 * the services whose build is yet to run.
 */
export function databasesOnNewImage(
  facts: SiteFacts,
  { stores, hasSnapshots }: Pick<StartSurvey, 'stores' | 'hasSnapshots'>,
  model: Model | undefined,
  building: string[] = [],
): string[] {
  const changed = stores
    .filter(({ state }) => state === 'present')
    .flatMap((store) => {
      const writer = lastWriter(facts, store)
      return databasesOn(store, model, facts).filter((service) => {
        const image = model && facts.live.images.get(imageName(model, service, facts.identity.project.settings))
        if (!writer) return !hasSnapshots
        return building.includes(service) || !image || !runsImage(writer, image)
      })
    })
  return unique(changed)
}

/** Plain Compose may have run the database since the record was written, so its container knows best. */
function lastWriter(facts: SiteFacts, store: DataStore): Writer | undefined {
  const recorded = facts.stored.record.writers?.[store.source]
  const container = databaseContainer(facts, store)
  if (!container || (recorded?.restored && !isAlive(container))) return recorded
  return { image: container.image, imageId: container.imageId, imageLabel: container.imageLabel }
}

/** The image that is known to open the data. A version that failed on it, as a new PostgreSQL does, is not that. */
export function provenWriter(facts: SiteFacts, store: DataStore): Writer | undefined {
  const { exitCode = 0 } = databaseContainer(facts, store) ?? {}
  // The codes above 128 are those of signals.
  const hasFailed = exitCode > 0 && exitCode < 128
  return (hasFailed && facts.stored.record.writers?.[store.source]) || lastWriter(facts, store)
}

/** What the record is to say once the databases have run. */
export function writersNow(facts: SiteFacts, stores: DataStore[]): Record<string, Writer> {
  const entries = stores.flatMap((store) => {
    const writer = store.database && store.state !== 'absent' && provenWriter(facts, store)
    // Once a tag has moved, Docker lists the id in the name's place.
    const known = facts.stored.record.writers?.[store.source]
    return writer ? [[store.source, known?.imageId === writer.imageId && !known.restored ? known : writer]] : []
  })
  return Object.fromEntries(entries)
}

/** The services that keep a database's data in this store. */
export function databasesOn(
  store: DataStore,
  model: Model | undefined,
  { identity }: Pick<SiteFacts, 'identity'>,
): string[] {
  if (!model || !store.database) return []
  const databases = databasesOf(model)
  const mounting = servicesMounting(model, store, identity.project.dir).filter((name) => databases.has(name))
  // A client that has a database's image gets its VOLUME too, and leaves it empty.
  return mounting.filter((name) => !oneShotsOf(model).includes(name))
}

function databaseContainer({ identity, live }: SiteFacts, store: DataStore): Container | undefined {
  return live.containers.find(
    (each) => each.role === 'replica' && each.state !== 'created' && runsDatabaseOn(each, store, identity),
  )
}

function runsDatabaseOn(container: Container, store: DataStore, identity: Identity): boolean {
  const { dir } = identity.project
  return (
    store.database &&
    (isDatabaseOn(container, store, dir) ||
      (databasesOn(store, bestModel(identity.loaded), { identity }).includes(container.service) &&
        mountsStore(container, store, dir)))
  )
}
