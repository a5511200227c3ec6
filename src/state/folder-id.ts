import { readdirSync, statSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { hasErrorCode } from '../lib/errors.js'
import type { CheckoutRecord } from './record.js'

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
