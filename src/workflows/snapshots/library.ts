import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { unlessMissing } from '../../lib/files.js'
import { historyOf } from '../../lib/git.js'
import type { Reporter } from '../../reconcile/run.js'
import { librariesFolder, libraryName, libraryOf } from '../../site/data/library.js'
import { findRecord } from '../../site/identity/find-record.js'
import { importSnapshot } from '../../snapshots/import.js'
import { deleteSnapshot, listSnapshots, type Snapshot } from '../../snapshots/library.js'
import type { Checkout } from '../../state/checkout.js'
import { folderIdOf } from '../../state/folder-id.js'
import { withCheckoutLock } from '../../state/lock.js'
import { readAllRecords } from '../../state/record.js'
import { recordOwnership } from '../../state/record-changes.js'

/** Finds a checkout's snapshots. It needs neither a daemon nor a model. */
export async function openLibrary({ dir }: Checkout): Promise<string> {
  return libraryOf((await findRecord(dir, async () => undefined)).record)
}

/** The snapshots that deleted checkouts of the same repository have left behind. */
export async function findLeftSnapshots({ dir }: Checkout, own: string): Promise<Snapshot[]> {
  const inUse = [
    own,
    ...readAllRecords()
      .filter((record) => existsSync(record.dir) && !record.displaced)
      .map(libraryOf),
  ]
  const left = (unlessMissing(librariesFolder(), (folder) => readdirSync(folder, { withFileTypes: true })) ?? [])
    .filter((entry) => entry.isDirectory())
    .map(({ name }) => join(librariesFolder(), name))
    .flatMap((library) => (inUse.includes(library) ? [] : listSnapshots(library).snapshots))
  const history = left.length > 0 ? await historyOf(dir) : []
  return left.filter(({ site }) => site.rootCommits.some((root) => history.includes(root)))
}

export function importInto(
  checkout: Checkout,
  reporter: Reporter,
  file: string,
  name: string | undefined,
): Promise<Snapshot> {
  return withCheckoutLock(checkout, reporter.note, async ({ signal }) => {
    const { record, former, displaced, damaged } = await findRecord(checkout.dir, async () => undefined)
    const snapshot = await importSnapshot(libraryOf(record), file, {
      name,
      signal,
      onProgress: (progress) => reporter.copying(progress),
    })
    // A checkout that has never started needs a record too, or its snapshots would not follow it through a move.
    if (!former && !damaged)
      recordOwnership(
        record,
        { folderId: folderIdOf(checkout.dir), library: libraryName(record) },
        { displaced, superseded: [] },
      )
    return snapshot
  })
}

/** The lock keeps a restore from losing the snapshot that it is reading. */
export function deleteFrom(checkout: Checkout, reporter: Reporter, name: string): Promise<void> {
  return withCheckoutLock(checkout, reporter.note, async () => {
    await deleteSnapshot(await openLibrary(checkout), name)
  })
}
