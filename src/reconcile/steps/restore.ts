import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { forgetCacheEntry } from '../../cache/save.js'
import { openProject } from '../../compose/project.js'
import { emptyData, withMounts } from '../../docker/archive.js'
import { type Container, isAlive, LABEL, listContainers } from '../../docker/containers.js'
import type { Engine } from '../../docker/engine.js'
import { excludeFromGit } from '../../lib/git-exclude.js'
import { uniqueBy } from '../../lib/lists.js'
import { mountedPaths, writeSecretFiles } from '../../site/artifacts/write.js'
import { mountsStore, sourceOf } from '../../site/data/mounting.js'
import { type DataStore, placeOf } from '../../site/data/stores.js'
import type { SiteFacts } from '../../site/facts.js'
import { bestModel } from '../../site/identity/identify.js'
import type { Site } from '../../site/site.js'
import { readCredentials, restoreStores } from '../../snapshots/restore.js'
import type { SaveRequest } from '../../snapshots/save.js'
import { currentRecord, type Writer } from '../../state/record.js'
import { recordRestoreFinished, recordRestoreStarted } from '../../state/record-changes.js'
import { recordHoldings } from '../claim.js'
import { unfinishedRestoreAdvice } from '../guards.js'
import type { Run } from '../run.js'
import { containersOn, notStartedWarning, stopForCopy } from '../snapshots/pause.js'
import { databasesOn } from '../snapshots/writers.js'
import type { RestoreStep } from './step.js'
import { runStop } from './stop.js'

export async function runRestore(run: Run, step: RestoreStep): Promise<undefined> {
  const { dir, signal } = run.site.checkout
  let isRestored = false
  try {
    await replaceData(run, step)
    isRestored = true
    await setImmediate()
    signal?.throwIfAborted()
  } catch (error) {
    const unfinished = currentRecord(dir).unfinishedRestore
    run.reporter.warn(
      unfinished
        ? 'The restore did not finish, so the site stays stopped.'
        : isRestored
          ? notStartedWarning(step.snapshot.name)
          : 'Nothing was restored, and the data is as it was. If the site is stopped, start it: sitectl compose up',
    )
    for (const advice of unfinished ? unfinishedRestoreAdvice(unfinished) : []) run.reporter.note(`  → ${advice}`)
    throw error
  }
}

/** From the first change until the last, the record says that the data is not whole. */
async function replaceData(run: Run, step: RestoreStep): Promise<void> {
  const { facts, survey, snapshot, plan } = step
  const { site, engine, reporter } = run
  const { dir } = site.checkout
  const credentials = await readCredentials(snapshot, plan.credentials)
  const changed = [...plan.stores, ...plan.emptied]
  const sources = changed.map(({ source }) => source)
  const mounting = await containersOn(run, facts, changed, false)
  const all = await listContainers(engine, facts.identity.name)
  // Nothing may run on this data with another image, so then the whole site stops.
  const containers = plan.otherImages.length > 0 ? all.filter(isAlive) : mounting.containers
  // Docker starts these whenever it starts itself, even if they were stopped.
  const persistent = all.filter(
    (each) =>
      each.role === 'replica' &&
      mounting.model?.services[each.service]?.restart === 'always' &&
      changed.some((store) => mountsStore(each, store, dir)),
  )
  forgetCacheEntry(dir)

  const stores = uniqueBy(
    [...plan.stores.map((store) => ({ ...store, name: placeOf(store), inUse: true })), ...survey.stores],
    ({ source, state }) => `${state === 'elsewhere'} ${source}`,
  )
  recordHoldings(site, { ...facts, stored: { record: currentRecord(dir), damaged: false } }, { ...survey, stores })
  for (const store of plan.stores.filter(({ kind, state }) => kind !== 'folder' && state === 'absent'))
    await createStore(engine, facts, store)
  await restoreStores(site.checkout, snapshot, {
    stores: plan.stores.map((store) => ({ name: store.name, source: sourceOf(store, dir) })),
    onProgress: (progress) => reporter.copying(progress),
    async whileStopped(replace) {
      await runStop(run, { containers: containers.filter(({ role }) => role === 'one-off') })
      await stopForCopy(run, { ...mounting, containers: containers.filter(({ role }) => role !== 'one-off') })
      site.checkout.signal?.throwIfAborted()
      recordRestoreStarted(currentRecord(dir), {
        snapshot: snapshot.name,
        stores: sources,
        flags: step.flags,
        undoable: step.undoable,
      })
      await setRestartPolicy(engine, persistent, 'unless-stopped')
      await emptyStores(site, plan.emptied)
      await replace()
    },
  })
  await writeCredentials(site, credentials)
  await setRestartPolicy(engine, persistent, 'always')
  recordRestoreFinished(currentRecord(dir), sources, writersOf(step))
}

/** A daemon that cannot do this, as an older Podman, is no reason not to restore. */
async function setRestartPolicy(engine: Engine, containers: Container[], policy: string): Promise<void> {
  for (const { id } of containers)
    await engine.request('POST', `/containers/${id}/update`, { RestartPolicy: { Name: policy } })
}

async function emptyStores({ checkout }: Site, stores: DataStore[]): Promise<void> {
  const sources = stores.map((store) => sourceOf(store, checkout.dir))
  for (const source of sources.filter((each) => 'volume' in each || existsSync(each.folder)))
    await withMounts(checkout, async (mount) => emptyData(await mount(source, 'empty')))
}

function writersOf({ facts, snapshot, plan }: RestoreStep): Record<string, Writer> {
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
  return Object.fromEntries(writers)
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
