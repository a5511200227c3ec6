import { lstatSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { type DataSource, type MountedData, withMounts, writeArchive } from '../docker/archive.js'
import type { Target } from '../docker/cli.js'
import { GIT_PLACEHOLDERS } from '../lib/files.js'
import { ifAllowed } from '../lib/if-allowed.js'
import { withEstimate } from './estimate.js'
import { Meter, type Watch } from './progress.js'
import { readStore } from './read-store.js'
import { createFolder } from './restore.js'

export interface CopyRequest extends Pick<Watch, 'onProgress'> {
  /** A volume must exist. A missing folder is created. */
  stores: { name: string; source: DataSource; destination: DataSource }[]
  /** Stops what uses the stores, sees that the destinations are empty, and awaits `copy`. */
  whileStopped: (copy: () => Promise<void>) => Promise<void>
}

/** Streams each store into another, with no compression and no file in between. `target.signal` interrupts it. */
export function copyStores(target: Target, { stores, onProgress, whileStopped }: CopyRequest): Promise<void> {
  const meter = new Meter({ signal: target.signal, onProgress })
  return withMounts(target, async (mount) => {
    const pairs: [MountedData, MountedData][] = []
    for (const { source, destination } of stores) {
      if ('folder' in destination) await createFolder(destination.folder)
      pairs.push([await mount(source, 'read'), await mount(destination, 'replace')])
    }
    const placeholders = stores.flatMap(({ destination }) =>
      'folder' in destination ? placeholdersIn(destination.folder) : [],
    )
    await whileStopped(() =>
      withEstimate(target, stores, [], meter, async () => {
        for (const [from, to] of pairs) await writeArchive(to, readStore(from, meter))
      }),
    )
    // A database may have closed its folder to this user, and then git cannot look into it either.
    for (const [file, content] of placeholders)
      ifAllowed(() => lstatSync(file).isFile() && !readFileSync(file).equals(content) && writeFileSync(file, content))
  })
}

/** Git tracks these, so they are the checkout's own and must not become the source's. */
function placeholdersIn(folder: string): [string, Buffer][] {
  return GIT_PLACEHOLDERS.flatMap((name): [string, Buffer][] => {
    const file = join(folder, name)
    const content = ifAllowed(() => readFileSync(file))
    return content ? [[file, content]] : []
  })
}
