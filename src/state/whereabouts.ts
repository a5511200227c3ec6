import { existsSync, readdirSync } from 'node:fs'
import { dirname } from 'node:path'
import { ifAllowed } from '../lib/if-allowed.js'
import { existsElsewhere, isRepositoryDeleted } from './anchor.js'
import { findRenamed, folderIdOf, isGone, isSameFolder } from './folder-id.js'
import type { CheckoutRecord } from './record.js'

/** What has become of a known site's folder. */
export type Whereabouts =
  | { kind: 'present' | 'renamed'; dir: string }
  /** `moved` is somewhere else on its disk. `out-of-reach` may be on a disk that is unplugged. */
  | { kind: 'deleted' | 'moved' | 'out-of-reach' }

export function whereaboutsOf({ dir, record }: { dir: string; record?: CheckoutRecord }): Whereabouts {
  const isThere = !record?.displaced && !isGone(dir)
  if (isThere && (!record || isSameFolder(record, dir) !== false)) return { kind: 'present', dir }
  const renamed = record && findRenamed(record)
  if (renamed && !isGone(renamed)) return { kind: 'renamed', dir: renamed }
  if (record && existsElsewhere(record, dir)) return { kind: 'moved' }
  // It may have been cloned again in its place.
  if (isThere) return { kind: 'present', dir }
  const isDeleted = (record && isRepositoryDeleted(record)) || isPlaceInReach(dir, record?.folderId)
  return { kind: isDeleted ? 'deleted' : 'out-of-reach' }
}

/** An unplugged disk takes the folders above the site with it, or leaves an empty one on another disk. */
function isPlaceInReach(dir: string, folderId: string | undefined): boolean {
  const parent = dirname(dir)
  if (!existsSync(parent)) return false
  const diskOf = (id: string | undefined): string | undefined => id?.split(' ')[0]
  const disk = diskOf(folderIdOf(existsSync(dir) ? dir : parent))
  return folderId && disk ? diskOf(folderId) === disk : ifAllowed(() => readdirSync(parent).length > 0) === true
}
