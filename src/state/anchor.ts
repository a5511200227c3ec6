import { existsSync, linkSync, mkdirSync, renameSync, rmSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { statIfPresent } from '../lib/files.js'
import { gitRootOf } from '../lib/git.js'
import { stateFolders } from '../lib/user-folders.js'
import { recordFile, SITE_FILE } from './files.js'
import type { CheckoutRecord } from './record.js'

// A checkout that was moved far away looks like one that was deleted, and any clone of it like its successor.
// A hard link to one of its files tells them apart: the file has a second name for as long as that exists.

/** Does nothing where no such link can be made, as across disks. */
export function setAnchor(record: CheckoutRecord): void {
  const [file, anchor] = [lastingFileOf(record.dir), anchorOf(record)]
  try {
    if (file && statIfPresent(anchor)?.ino === statIfPresent(file)?.ino) return
    removeAnchor(record)
    mkdirSync(dirname(anchor), { recursive: true, mode: 0o700 })
    if (file) linkSync(file, anchor)
  } catch {
    // Then a checkout that is out of sight counts as gone.
  }
}

/** Whether the record's checkout is still somewhere on its disk, and is not the one at `dir`. */
export function existsElsewhere(record: CheckoutRecord, dir: string): boolean {
  const anchor = statIfPresent(anchorOf(record))
  const file = lastingFileOf(dir)
  return anchor !== undefined && anchor.nlink > 1n && anchor.ino !== (file && statIfPresent(file)?.ino)
}

/** Whether the anchor is all that is left of the record's repository. Outside git, an edit may have replaced the file. */
export function isRepositoryDeleted(record: CheckoutRecord): boolean {
  return Boolean(record.history?.length) && statIfPresent(anchorOf(record))?.nlink === 1n
}

export function moveAnchor(from: CheckoutRecord, to: CheckoutRecord): void {
  if (existsSync(anchorOf(from))) renameSync(anchorOf(from), anchorOf(to))
}

export function removeAnchor(record: CheckoutRecord): void {
  rmSync(anchorOf(record), { force: true })
}

/** Git never replaces its two. The site's file holds no secret, and is seldom edited. */
function lastingFileOf(dir: string): string | undefined {
  const root = gitRootOf(dir)
  const files = root ? [join(root, '.git/description'), join(root, '.git')] : [join(dir, SITE_FILE)]
  return files.find((file) => statIfPresent(file)?.isFile())
}

function anchorOf(record: CheckoutRecord): string {
  return join(stateFolders().data, 'anchors', basename(recordFile(record), '.json'))
}
