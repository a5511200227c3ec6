import { readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { forgetCacheEntry } from '../../cache/save.js'
import { answersFolder } from '../../compose/answers/store.js'
import { unlessMissing } from '../../lib/files.js'
import { digest } from '../../lib/fingerprint.js'
import { libraryOf } from '../../site/data/library.js'
import { forgetFileList } from '../../site/images/file-lists.js'
import { passedFilesFolder } from '../../site/own-values/marks.js'
import { leaveLibrary } from '../../snapshots/removed-sites.js'
import { updateConfig, withoutContext } from '../../state/context-store.js'
import { blankRecord, type CheckoutRecord } from '../../state/record.js'
import { recordRemoved } from '../../state/record-changes.js'
import type { ForgetStep } from './step.js'

/** The record goes last: as long as it is there, the removal can be repeated. */
export async function runForget({ site, contexts, record, folderGone }: ForgetStep): Promise<undefined> {
  if (contexts.length > 0) await updateConfig((config) => contexts.reduce(withoutContext, config))
  if (!record) return
  const { dir } = record
  const library = libraryOf(record)
  leaveLibrary(library, folderGone ? library : libraryOf(blankRecord(dir)), { site, dir })
  // What is cached for the path of a displaced record is another checkout's.
  if (!record.displaced) forgetCached(record)
  recordRemoved(record)
}

function forgetCached({ dir, images }: CheckoutRecord): void {
  forgetCacheEntry(dir)
  for (const service of Object.keys(images)) forgetFileList(dir, service)
  // In these, the name of a checkout's file starts with the digest of its path.
  for (const folder of [passedFilesFolder(), answersFolder()]) {
    const names = unlessMissing(folder, (path) => readdirSync(path)) ?? []
    for (const name of names.filter((each) => each.startsWith(digest(dir)))) rmSync(join(folder, name), { force: true })
  }
}
