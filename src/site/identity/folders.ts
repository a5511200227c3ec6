import { existsSync } from 'node:fs'
import { dirname, join } from 'node:path'
import type { Container } from '../../docker/containers.js'
import { isWithin, realPathIfReachable } from '../../lib/files.js'
import { unique } from '../../lib/lists.js'
import { SITE_FILE } from '../../state/files.js'
import { findRenamed, isGone, isSameFolder } from '../../state/folder-id.js'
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
