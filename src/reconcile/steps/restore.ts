import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { setImmediate } from 'node:timers/promises'
import { forgetCacheEntry } from '../../cache/save.js'
import { openProject } from '../../compose/project.js'
import { emptyData, withMounts } from '../../docker/archive.js'
import { type Container, isAlive, LABEL, listContainers } from '../../docker/containers.js'
import type { Engine } from '../../docker/engine.js'
import { isWithin } from '../../lib/files.js'
import { excludeFromGit } from '../../lib/git-exclude.js'
import { uniqueBy } from '../../lib/lists.js'
import { mountedPaths, writeSecretFiles } from '../../site/artifacts/write.js'
import { mountsStore, sourceOf } from '../../site/data/mounting.js'
import { type DataStore, placeOf } from '../../site/data/stores.js'
import type { SiteFacts } from '../../site/facts.js'
import { bestModel } from '../../site/identity/identify.js'
import type { Site } from '../../site/site.js'
import { copyStores } from '../../snapshots/copy.js'
import type { StoreFacts } from '../../snapshots/manifest.js'
import { createFolder, readCredentials, restoreStores } from '../../snapshots/restore.js'
import type { SaveRequest } from '../../snapshots/save.js'
import { currentRecord, type UnfinishedRestore, type Writer } from '../../state/record.js'
import {
  recordFork,
  recordRestoreFinished,
  recordRestoreStarted,
  recordSecretsNeeded,
} from '../../state/record-changes.js'
import { recordHoldings } from '../claim.js'
import { unfinishedRestoreAdvice } from '../guards.js'
import type { Run } from '../run.js'
import { type CopyWork, checkHasNoData } from '../snapshots/copy-plan.js'
import { restoreKeys } from '../snapshots/env-keys.js'
import { containersOn, notStartedWarning, pauseFor, stopInOrder } from '../snapshots/pause.js'
import type { RestorePlan } from '../snapshots/restore-plan.js'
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
          : 'Nothing was restored, and the data is as it was. If the site is stopped, start it: sitectl up',
    )
    for (const advice of unfinished ? unfinishedRestoreAdvice(unfinished) : []) run.reporter.note(`  → ${advice}`)
    throw error
  }
}

/** A restore whose data comes straight from another site, into stores that are empty. */
export async function runCopy(run: Run, step: CopyWork): Promise<undefined> {
  const { source, facts, plan } = step
  const { checkout } = run.site
  const { dir } = checkout
  const from = source.run.site.checkout.dir
  const saved = plan.pairs.map((pair) => pair.from)
  const pause = await pauseFor(source.run, source.facts, saved)
  const unfinished = { snapshot: source.facts.identity.name ?? from, fork: { from, to: dir } }
  const { firstStartDue } = source.facts.stored.record
  await replaceStores(
    run,
    { ...step, unfinished, writers: writersOf(facts, plan.stores, saved, false), firstStartDue },
    async (stop, begin) => {
      await copyStores(checkout, {
        stores: plan.pairs.map((pair) => ({
          name: pair.to.name,
          source: sourceOf(pair.from, from),
          destination: sourceOf(pair.to, dir),
        })),
        onProgress: (progress) => run.reporter.copying(progress),
        async whileStopped(copy) {
          await stop()
          await checkHasNoData(run, plan.mayHaveData)
          await begin()
          await pause.stop()
          await copy()
          await pause.startAgain()
        },
      })
      recordFork(dir, { forkOf: from })
    },
  ).catch(async (error: unknown) => {
    await pause.abandon()
    if (currentRecord(dir).unfinishedRestore)
      run.reporter.warn('The copy does not have all the data, so it does not start until the fork is repeated.')
    throw error
  })
  pause.end()
}

async function replaceData(run: Run, step: RestoreStep): Promise<void> {
  const { facts, snapshot, plan, flags, undoable } = step
  const { site, reporter } = run
  const credentials = await readCredentials(snapshot, plan.credentials)
  const replacement = {
    ...step,
    unfinished: { snapshot: snapshot.name, flags, undoable },
    writers: writersOf(facts, plan.stores, snapshot.stores, snapshot.importedAt !== undefined),
    firstStartDue: snapshot.firstStartDue,
    // Nothing may run on this data with another image.
    stopsAll: plan.otherImages.length > 0,
  }
  await replaceStores(run, replacement, async (stop, begin) => {
    await restoreStores(site.checkout, snapshot, {
      stores: plan.stores.map((store) => ({ name: store.name, source: sourceOf(store, site.checkout.dir) })),
      onProgress: (progress) => reporter.copying(progress),
      async whileStopped(replace) {
        await stop()
        await begin()
        await replace()
      },
    })
    await writeCredentials(site, credentials)
    await restoreKeys(facts, site.definition, snapshot, plan.credentials)
    recordSecretsNeeded(
      site.checkout.dir,
      snapshot.leftOut.flatMap(({ name, reason }) => (reason === 'lost' ? [name] : [])),
    )
  })
}

interface Replacement extends Pick<RestoreStep, 'facts' | 'survey'> {
  plan: Pick<RestorePlan, 'stores' | 'emptied'>
  unfinished: Pick<UnfinishedRestore, 'snapshot' | 'flags' | 'undoable' | 'fork'>
  writers: Record<string, Writer>
  firstStartDue: boolean | undefined
  stopsAll?: boolean
}

/**
 * Creates the stores, and lets `fill` write them. That calls `stop` to stop what mounts them, and `begin` before its
 * first change. From then until the end, the record says that the data is not whole.
 */
async function replaceStores(
  run: Run,
  { facts, survey, plan, unfinished, writers, firstStartDue, stopsAll }: Replacement,
  fill: (stop: () => Promise<void>, begin: () => Promise<void>) => Promise<void>,
): Promise<void> {
  const { site, engine } = run
  const { dir } = site.checkout
  const changed = [...plan.stores, ...plan.emptied]
  const sources = changed.map(({ source }) => source)
  const all = await listContainers(engine, facts.identity.name)
  const { model, containers: mounting } = containersOn(facts, all, changed, false)
  const containers = stopsAll ? all.filter(isAlive) : mounting
  // Docker starts these whenever it starts itself, even if they were stopped.
  const persistent = all.filter(
    (each) =>
      each.role === 'replica' &&
      model?.services[each.service]?.restart === 'always' &&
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
  const stop = async (): Promise<void> => {
    await runStop(run, { containers: containers.filter(({ role }) => role === 'one-off') })
    await stopInOrder(run, { model, containers })
  }
  const begin = async (): Promise<void> => {
    site.checkout.signal?.throwIfAborted()
    recordRestoreStarted(currentRecord(dir), { ...unfinished, stores: sources })
    await setRestartPolicy(engine, persistent, 'unless-stopped')
    await emptyStores(site, plan.emptied)
  }
  await fill(stop, begin)
  await setRestartPolicy(engine, persistent, 'always')
  recordRestoreFinished(currentRecord(dir), sources, { writers, firstStartDue })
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

function writersOf(
  facts: SiteFacts,
  stores: DataStore[],
  from: StoreFacts[],
  isImported: boolean,
): Record<string, Writer> {
  const writers = stores.flatMap((store) => {
    const databases = databasesOn(store, bestModel(facts.identity.loaded), facts)
    const saved = from
      .find(({ name }) => name === store.name)
      ?.services.find(({ service }) => databases.includes(service))
    const now = saved?.image && facts.live.images.get(saved.image)
    return saved
      ? [
          [
            store.source,
            {
              image: saved.image,
              imageId: (now && isImported ? now.id : saved.imageId) ?? '',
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
  // Docker does not make the folder that a volume's options name, and a new checkout lacks it.
  if (driver_opts?.device && isWithin(identity.project.dir, driver_opts.device)) await createFolder(driver_opts.device)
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
