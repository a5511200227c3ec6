import { join, resolve } from 'node:path'
import { forgetCacheEntry } from '../../cache/save.js'
import { openProject } from '../../compose/project.js'
import { isAlive, LABEL, listContainers } from '../../docker/containers.js'
import type { Engine } from '../../docker/engine.js'
import { excludeFromGit } from '../../lib/git-exclude.js'
import { uniqueBy } from '../../lib/lists.js'
import { mountedPaths, writeSecretFiles } from '../../site/artifacts/write.js'
import { sourceOf } from '../../site/data/mounting.js'
import type { DataStore } from '../../site/data/stores.js'
import type { SiteFacts } from '../../site/facts.js'
import { bestModel } from '../../site/identity/identify.js'
import type { Site } from '../../site/site.js'
import { readCredentials, restoreStores } from '../../snapshots/restore.js'
import type { SaveRequest } from '../../snapshots/save.js'
import { currentRecord } from '../../state/record.js'
import { recordRestoreFinished, recordRestoreStarted } from '../../state/record-changes.js'
import { recordHoldings } from '../claim.js'
import { unfinishedRestoreAdvice } from '../guards.js'
import type { Run } from '../run.js'
import { containersOn, stopForCopy } from '../snapshots/pause.js'
import { databasesOn } from '../snapshots/writers.js'
import type { RestoreStep } from './step.js'
import { runStop } from './stop.js'

/** From the first change until the last, the record says that the data is not whole. */
export async function runRestore(run: Run, { facts, survey, snapshot, plan }: RestoreStep): Promise<undefined> {
  const { site, engine, reporter } = run
  const { dir } = site.checkout
  const credentials = await readCredentials(snapshot, plan.credentials)
  const sources = plan.stores.map(({ source }) => source)
  const mounting = await containersOn(run, facts, plan.stores, false)
  // Nothing may run on this data with another image, so then the whole site stops.
  const containers =
    plan.otherImages.length > 0
      ? (await listContainers(engine, facts.identity.name)).filter(isAlive)
      : mounting.containers
  forgetCacheEntry(dir)

  const stores = uniqueBy(
    [...plan.stores.map((store) => ({ ...store, inUse: true })), ...survey.stores],
    ({ source, state }) => `${state === 'elsewhere'} ${source}`,
  )
  const record = recordRestoreStarted(
    recordHoldings(site, { ...facts, stored: { record: currentRecord(dir), damaged: false } }, { ...survey, stores }),
    snapshot.name,
    sources,
  )
  try {
    await runStop(run, { containers: containers.filter(({ role }) => role === 'one-off') })
    await stopForCopy(run, { ...mounting, containers: containers.filter(({ role }) => role !== 'one-off') })
    for (const store of plan.stores.filter(({ kind, state }) => kind !== 'folder' && state === 'absent'))
      await createStore(engine, facts, store)
    await restoreStores(site.checkout, snapshot, {
      stores: plan.stores.map((store) => ({ name: store.name, source: sourceOf(store, dir) })),
      onProgress: (progress) => reporter.copying(progress),
      whileStopped: (replace) => replace(),
    })
    await writeCredentials(site, credentials)
  } catch (error) {
    reporter.warn(
      `The restore did not finish, so the site stays stopped. ${unfinishedRestoreAdvice(snapshot.name).join(' ')}`,
    )
    throw error
  }
  const writers = plan.stores.flatMap((store) => {
    const databases = databasesOn(store, bestModel(facts.identity.loaded), facts)
    const saved = snapshot.stores
      .find(({ name }) => name === store.name)
      ?.services.find(({ service }) => databases.includes(service))
    const now = saved?.image && facts.live.images.get(saved.image)
    return saved
      ? [
          [
            store.source,
            {
              image: saved.image,
              imageId: (now && snapshot.importedAt ? now.id : saved.imageId) ?? '',
              restored: true,
            },
          ],
        ]
      : []
  })
  recordRestoreFinished(record, sources, Object.fromEntries(writers))
}

/** With Compose's labels, so that Compose takes it for its own. */
async function createStore(engine: Engine, { identity }: SiteFacts, { kind, name, source }: DataStore): Promise<void> {
  const { driver, driver_opts, labels } = (kind === 'volume' && bestModel(identity.loaded)?.volumes?.[name]) || {}
  const own =
    kind === 'volume'
      ? { [`${LABEL}project`]: identity.name, [`${LABEL}volume`]: name }
      : { 'com.docker.volume.anonymous': '' }
  await engine.post('/volumes/create', {
    Name: source,
    Driver: driver,
    DriverOpts: driver_opts,
    Labels: { ...labels, ...own },
  })
}

async function writeCredentials(
  { checkout, definition }: Site,
  credentials: SaveRequest['credentials'],
): Promise<void> {
  if (credentials.length === 0) return
  const files = credentials.map(({ path, content }) => ({ file: join(checkout.dir, path), content }))
  await excludeFromGit(files.map(({ file }) => file))
  const declared = (definition.init_artifacts ?? []).map(({ path }) => resolve(checkout.dir, path))
  writeSecretFiles(files, { dir: checkout.dir, declared, mounted: await mountedPaths(openProject(checkout)) })
}
