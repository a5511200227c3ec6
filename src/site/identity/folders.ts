import { existsSync, readdirSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Container } from '../../docker/containers.js'
import { hasErrorCode } from '../../lib/errors.js'
import { isWithin, realPathIfReachable } from '../../lib/files.js'
import { unique } from '../../lib/lists.js'
import { SITE_FILE } from '../../state/checkout.js'
import type { CheckoutRecord } from '../../state/record.js'

/** Whose a folder is from which containers were started: this checkout's now or before a move, nobody's, or another's. */
export type Origin = 'ours' | 'moved' | 'gone' | 'foreign'

export interface Home {
  dir: string
  formerDirs?: string[]
  /** Compose labels containers with this file's folder, which may lie outside the checkout. */
  firstFile?: string
}

/** Judges each folder from which these containers were started. */
export function originsOf(home: Home, containers: Container[]): Record<string, Origin> {
  const folders = unique(containers.flatMap(({ workingDir }) => workingDir ?? []))
  return Object.fromEntries(folders.map((folder) => [folder, originOf(home, folder)]))
}

/** Where another record's checkout is now, as far as that can be seen. `here` is not it. */
export function locate(record: CheckoutRecord, here: string): string | undefined {
  const { dir, displaced } = record
  const inPlace = !displaced && leadsTo(dir) !== here && !isGone(dir)
  if (inPlace && isSameFolder(record, dir) !== false) return dir
  return findRenamed(record) ?? (inPlace ? dir : undefined)
}

/** Docker makes a moved checkout's mounted folders again when it restarts a container; those are no checkout. */
export function isGone(folder: string): boolean {
  try {
    return readdirSync(folder, { withFileTypes: true }).every(
      (entry) => entry.isDirectory() && isGone(join(folder, entry.name)),
    )
  } catch (error) {
    // Another user's folder exists, though we may not look into it.
    return hasErrorCode(error, 'ENOENT', 'ENOTDIR')
  }
}

/** The birth time tells a renamed folder from a new one that was given the same inode. */
export function folderIdOf(dir: string): string | undefined {
  try {
    const { dev, ino, birthtimeNs } = statSync(dir, { bigint: true })
    return birthtimeNs ? `${dev} ${ino} ${birthtimeNs}` : undefined
  } catch {
    return undefined
  }
}

/** `undefined` where the file system gives folders no id. */
export function isSameFolder(
  { folderId, dir: recorded }: CheckoutRecord,
  dir: string,
  id = folderIdOf(dir),
): boolean | undefined {
  if (!folderId || !id) return undefined
  if (folderId === id) return true
  // A disk gets another number at times. But so does a file system's snapshot, which is a copy.
  return withoutDisk(folderId) === withoutDisk(id) && (recorded === dir || isGone(recorded))
}

export function withoutDisk(folderId: string): string {
  return folderId.replace(/^\d+ /, '')
}

/** Looks for the record's folder beside the place where it was. */
export function findRenamed(record: CheckoutRecord): string | undefined {
  const parent = dirname(record.dir)
  try {
    const folders = readdirSync(parent, { withFileTypes: true }).filter((entry) => entry.isDirectory())
    return folders.map(({ name }) => join(parent, name)).find((folder) => isSameFolder(record, folder))
  } catch {
    return undefined
  }
}

function originOf({ dir, formerDirs = [], firstFile }: Home, folder: string): Origin {
  if (folder === dir) return 'ours'
  const real = leadsTo(folder)
  if (real === dir || (firstFile && real === leadsTo(dirname(firstFile)))) return 'ours'
  if (formerDirs.some((former) => isWithin(former, folder) && !isCheckoutBelow(former, folder))) return 'moved'
  if (isGone(folder)) return 'gone'
  return isWithin(dir, real) && !isCheckoutBelow(dir, real) ? 'ours' : 'foreign'
}

/** A git worktree or a site that is kept inside a checkout is a checkout of its own. */
function isCheckoutBelow(dir: string, folder: string): boolean {
  if (folder === dir) return false
  return [SITE_FILE, '.git'].some((name) => existsSync(join(folder, name))) || isCheckoutBelow(dir, dirname(folder))
}

function leadsTo(path: string): string {
  return realPathIfReachable(path) ?? path
}
