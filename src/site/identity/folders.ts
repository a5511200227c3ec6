import { existsSync, readdirSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { composeFiles } from '../../compose/files.js'
import type { Container } from '../../docker/containers.js'
import { hasErrorCode } from '../../lib/errors.js'
import { isWithin, realPathIfReachable, statIfPresent } from '../../lib/files.js'
import { unique } from '../../lib/lists.js'
import { type Checkout, SITE_FILE } from '../../state/checkout.js'
import { type CheckoutRecord, readAllRecords } from '../../state/record.js'

/** A folder that has a claim on the project: this checkout, another one, or one that is no longer there. */
export type Standing = 'ours' | 'foreign' | 'gone'

/** Judges each folder from which the project's containers were started. */
export function observeOrigins(checkout: Checkout, containers: Container[]): Record<string, Standing> {
  const folders = unique(containers.flatMap(({ workingDir }) => workingDir ?? []))
  return Object.fromEntries(folders.map((folder) => [folder, standingOf(checkout, folder)]))
}

/** The records of the other checkouts that still exist and claim this project name. */
export function rivalClaims(dir: string, project: string): CheckoutRecord[] {
  return readAllRecords().filter(
    (record) => record.project?.name === project && record.dir !== dir && !hasLeft(record.dir, dir),
  )
}

/** Whether a checkout is no longer at `former`, which may have become a symlink to `dir`. */
export function hasLeft(former: string, dir: string): boolean {
  return isGone(former) || leadsTo(former) === dir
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

function standingOf(checkout: Checkout, folder: string): Standing {
  if (folder === checkout.dir) return 'ours'
  if (isGone(folder)) return 'gone'
  const real = leadsTo(folder)
  const [firstFile] = composeFiles(checkout).loaded
  if (real === checkout.dir || (firstFile && real === leadsTo(dirname(firstFile)))) return 'ours'
  // A git worktree kept inside this checkout is a checkout of its own.
  return isWithin(checkout.dir, real) && !existsSync(join(real, SITE_FILE)) ? 'ours' : 'foreign'
}

function leadsTo(path: string): string {
  return realPathIfReachable(path) ?? path
}

/** The birth time tells a renamed folder from a new one that was given the same inode. */
export function folderIdOf(dir: string): string | undefined {
  const stats = statIfPresent(dir)
  return stats?.birthtimeNs ? `${stats.dev} ${stats.ino} ${stats.birthtimeNs}` : undefined
}
