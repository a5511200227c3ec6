import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { type CheckoutRecord, readAllRecords } from '../cache/record.js'
import type { Container } from '../docker/containers.js'
import { hasErrorCode } from '../errors.js'
import { isWithin } from '../files.js'
import { type Checkout, SITE_FILE } from '../project/checkout.js'
import { composeFiles } from '../project/compose-files.js'
import { unique } from '../text.js'

/** A folder that has a claim on the project: this checkout, another one, or one that is no longer there. */
export type Standing = 'ours' | 'foreign' | 'gone'

export interface OtherClaim {
  record: CheckoutRecord
  gone: boolean
}

/** Judges each folder from which the project's containers were started. */
export function observeOrigins(checkout: Checkout, containers: Container[]): Record<string, Standing> {
  const folders = unique(containers.flatMap(({ workingDir }) => workingDir ?? []))
  return Object.fromEntries(folders.map((folder) => [folder, standingOf(checkout, folder)]))
}

/** The records of the other checkouts that claim this project name. */
export function otherClaims(dir: string, project: string): OtherClaim[] {
  return readAllRecords()
    .filter((record) => record.project?.name === project && record.dir !== dir)
    .map((record) => ({ record, gone: isGone(record.dir) || leadsTo(record.dir) === dir }))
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
  return existsSync(path) ? realpathSync.native(path) : path
}
