import { type DataSource, type MountedData, withMounts } from '../docker/archive.js'
import type { Target } from '../docker/cli.js'
import { SitectlError } from '../lib/errors.js'
import { withEstimate } from './estimate.js'
import { diskError, stopIfInterrupted } from './failures.js'
import { compress } from './gzip.js'
import { addSnapshot, listSnapshots, type Snapshot } from './library.js'
import {
  type Credential,
  formatManifest,
  type Manifest,
  type SavedStore,
  SMALL_FILE_BYTES,
  type SnapshotFacts,
  type StoreFacts,
  VERSION,
} from './manifest.js'
import { checkNewName } from './names.js'
import { writePart } from './parts.js'
import { Meter, type Watch } from './progress.js'
import { readStore } from './read-store.js'

export type Store = StoreFacts & { source: DataSource }

export interface SaveRequest extends SnapshotFacts, Pick<Watch, 'onProgress'> {
  name: string
  /** Each must exist. */
  stores: Store[]
  credentials: Credential[]
  /**
   * Stops what writes to the stores, awaits `copy`, and starts it again in a `finally`. All other work is done before
   * or after. If it throws, no snapshot is kept.
   */
  whileStopped: (copy: () => Promise<void>) => Promise<void>
}

/** Adds a whole snapshot to the library, or nothing. `target.signal` interrupts it. */
export async function saveSnapshot(target: Target, library: string, request: SaveRequest): Promise<Snapshot> {
  const { name, automatic, cause, site, git, firstStartDue, leftOut } = request
  checkNewName(library, name)
  const earlier = listSnapshots(library).snapshots
  return addSnapshot(library, async (folder) => {
    const credentials = await saveCredentials(folder, request.credentials)
    const facts = { name, createdAt: timeAfter(earlier), automatic, cause, site, git, firstStartDue, leftOut }
    const manifest: Manifest = { version: VERSION, ...facts, stores: [], credentials }
    // A manifest that is not valid must fail before the site is stopped.
    formatManifest(manifest)
    const stores = await withMounts(target, async (mount) => {
      const mounted: [Store, MountedData][] = []
      for (const store of request.stores) mounted.push([store, await mount(store.source, 'read')])
      const meter = new Meter({ signal: target.signal, onProgress: request.onProgress })
      const saved: SavedStore[] = []
      await request.whileStopped(() =>
        withEstimate(target, request.stores, earlier, meter, async () => {
          for (const [store, data] of mounted) {
            saved.push({ ...store, ...(await saveStore(data, folder, `store-${saved.length + 1}.tar.gz`, meter)) })
          }
        }).catch((error: unknown) => {
          throw diskError('write', library, error)
        }),
      )
      if (saved.length < mounted.length) throw new Error('whileStopped returned before the copy was complete.')
      return saved
    })
    stopIfInterrupted(target.signal)
    return { ...manifest, stores }
  })
}

async function saveCredentials(folder: string, credentials: Credential[]): Promise<Manifest['credentials']> {
  const saved: Manifest['credentials'] = []
  for (const { path, mode, keys, content } of credentials) {
    if (content.length > SMALL_FILE_BYTES) {
      throw new SitectlError(`${path} is too large to save as a credential: the limit is 1 MB.`, {
        code: 'CredentialTooLarge',
      })
    }
    const part = await writePart(folder, `credential-${saved.length + 1}`, [content])
    saved.push({ path, mode: mode & 0o777, keys, ...part })
  }
  return saved
}

async function saveStore(
  data: MountedData,
  folder: string,
  file: string,
  meter: Meter,
): Promise<Omit<SavedStore, keyof StoreFacts>> {
  const before = meter.done
  const part = await writePart(folder, file, compress(readStore(data, meter)))
  return { ...part, unpackedBytes: meter.done - before }
}

/** Pruning and undo go by this time, so it must rise even when the clock was set back. */
function timeAfter(earlier: Snapshot[]): string {
  const newest = earlier.find(({ automatic }) => automatic)
  return new Date(Math.max(Date.now(), newest ? Date.parse(newest.createdAt) + 1 : 0)).toISOString()
}
