import { deleteSnapshot } from '../../snapshots/library.js'
import { removeIfEmpty } from '../../snapshots/removed-sites.js'
import type { RemoveSnapshotStep } from './step.js'

export async function runRemoveSnapshot({ library, name }: RemoveSnapshotStep): Promise<undefined> {
  await deleteSnapshot(library, name)
  removeIfEmpty(library)
}
