import { existsSync, statSync } from 'node:fs'
import { join } from 'node:path'
import { digest } from '../lib/fingerprint.js'
import { stateFolders } from '../lib/user-folders.js'

export const SITE_FILE = 'sitectl.yaml'

/** A holder renews its lock every second; one that was killed blocks others for this long. */
export const LOCK_STALE_MS = 4000

export function recordsFolder(): string {
  return join(stateFolders().data, 'checkouts')
}

/** A displaced record makes room for that of the folder which now has its path. */
export function recordFile({
  dir,
  displaced,
  folderId,
}: {
  dir: string
  displaced?: boolean
  folderId?: string
}): string {
  return join(recordsFolder(), `${digest(displaced ? [dir, folderId] : dir)}.json`)
}

export function cacheFile(checkoutDir: string): string {
  return join(stateFolders().cache, 'reconcile', `${digest(checkoutDir)}.json`)
}

/** The folder that exists while the lock on `subject` is held. */
export function lockFolder(subject: string): string {
  return join(stateFolders().data, 'locks', digest(subject))
}

export function isLocked(subject: string): boolean {
  const folder = lockFolder(subject)
  const renewedAt = existsSync(folder) ? statSync(folder, { throwIfNoEntry: false })?.mtimeMs : undefined
  return Date.now() - (renewedAt ?? 0) < LOCK_STALE_MS
}
