import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { unlessMissing } from '../../lib/files.js'
import { digest } from '../../lib/fingerprint.js'
import { stateFolders } from '../../lib/user-folders.js'
import { folderIdOf, withoutDisk } from '../../state/folder-id.js'
import type { CheckoutRecord } from '../../state/record.js'

/** The folder of a site's snapshots. The record carries its name through a move; without one, the folder gives it. */
export function libraryOf(record: CheckoutRecord): string {
  return join(librariesFolder(), libraryName(record))
}

export function librariesFolder(): string {
  return join(stateFolders().data, 'snapshots')
}

export function libraryName({ library, dir, folderId = folderIdOf(dir) }: CheckoutRecord): string {
  return library ?? digest([dir, folderId && withoutDisk(folderId)])
}

export function hasSnapshots(record: CheckoutRecord): boolean {
  return Boolean(unlessMissing(libraryOf(record), (folder) => readdirSync(folder))?.length)
}
