import { mkdir } from 'node:fs/promises'
import { buffer } from 'node:stream/consumers'
import { type DataSource, emptyData, type MountedData, withMounts, writeArchive } from '../docker/archive.js'
import type { Target } from '../docker/cli.js'
import { hasErrorCode, SitectlError } from '../lib/errors.js'
import { sum } from '../lib/lists.js'
import { diskError } from './failures.js'
import type { Snapshot } from './library.js'
import { type Credential, partsOf, type SavedStore } from './manifest.js'
import { readPart, unpackStore } from './parts.js'
import { Meter, type Watch } from './progress.js'

/** Only this can be restored, so nothing is emptied for a snapshot that is damaged. */
export interface VerifiedSnapshot extends Snapshot {
  verified: true
}

export interface RestoreRequest extends Pick<Watch, 'onProgress'> {
  /** Where each chosen store of the snapshot goes. A volume must exist; a missing folder is created. */
  stores: { name: string; source: DataSource }[]
  /**
   * Stops what mounts the stores, records that a restore has begun, and awaits `replace`. Until that is called, no data
   * has changed. If it fails, the stores hold neither the old data nor the new.
   */
  whileStopped: (replace: () => Promise<void>) => Promise<void>
}

/** Reads every file of the snapshot, and compares it with its checksum. */
export async function verifySnapshot(snapshot: Snapshot, watch: Watch = {}): Promise<VerifiedSnapshot> {
  const meter = new Meter(watch, snapshot.bytes)
  for (const part of partsOf(snapshot)) {
    for await (const chunk of readPart(snapshot.folder, part)) meter.add(chunk.length)
  }
  return { ...snapshot, verified: true }
}

/** Replaces the content of each store. Volumes and containers stay as they are. `target.signal` interrupts it. */
export async function restoreStores(
  target: Target,
  snapshot: VerifiedSnapshot,
  request: RestoreRequest,
): Promise<void> {
  const chosen = request.stores.map(({ name, source }) => ({ store: savedStore(snapshot, name), source }))
  const total = sum(chosen.map(({ store }) => store.unpackedBytes))
  const meter = new Meter({ signal: target.signal, onProgress: request.onProgress }, total)
  await withMounts(target, async (mount) => {
    const mounted: [SavedStore, MountedData][] = []
    for (const { store, source } of chosen) {
      if ('folder' in source) await createFolder(source.folder)
      mounted.push([store, await mount(source, 'replace')])
    }
    let replaced = false
    await request.whileStopped(async () => {
      // All are emptied first, which makes the most room.
      for (const [, data] of mounted) await emptyData(data)
      for (const [store, data] of mounted) await writeArchive(data, meter.count(unpackStore(snapshot.folder, store)))
      replaced = true
    })
    if (!replaced) throw new Error('whileStopped returned before the stores were replaced.')
  })
}

/** The snapshot's credentials at these paths. A snapshot can come from a stranger, so it does not choose the paths. */
export function readCredentials(snapshot: VerifiedSnapshot, paths: string[]): Promise<Credential[]> {
  return Promise.all(
    snapshot.credentials
      .filter(({ path }) => paths.includes(path))
      .map(async (saved) => {
        const { path, mode, keys } = saved
        return { path, mode, ...(keys && { keys }), content: await buffer(readPart(snapshot.folder, saved)) }
      }),
  )
}

function savedStore(snapshot: Snapshot, name: string): SavedStore {
  const store = snapshot.stores.find((each) => each.name === name)
  if (store) return store
  throw new SitectlError(`The snapshot ${snapshot.name} does not hold ${name}.`, {
    code: 'StoreMissing',
    advice: [`It holds: ${snapshot.stores.map((each) => each.name).join(', ') || 'no data'}`],
  })
}

/** Created here, its parents belong to the user. Where the user may not write, the daemon creates it. */
export async function createFolder(folder: string): Promise<void> {
  try {
    await mkdir(folder, { recursive: true })
  } catch (error) {
    if (!hasErrorCode(error, 'EACCES')) throw diskError('write', folder, error)
  }
}
