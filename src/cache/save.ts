import { mkdirSync, rmSync } from 'node:fs'
import { dirname } from 'node:path'
import writeFileAtomic from 'write-file-atomic'
import { messageOf, SitectlError } from '../lib/errors.js'
import { cacheFile, recordFile } from '../state/files.js'
import { stateFolders } from '../state/folders.js'
import type { CheckoutRecord } from '../state/record.js'
import type { CacheEntry } from './entry.js'

export function saveRecord(record: CheckoutRecord): void {
  changeData(() => writeJson(recordFile(record.dir), record, true))
}

export function forgetRecord(dir: string): void {
  changeData(() => rmSync(recordFile(dir), { force: true }))
}

export function saveCacheEntry(entry: CacheEntry): void {
  saveCached(cacheFile(entry.key.dir), entry)
}

export function saveCached(file: string, value: object): void {
  changeCache(() => writeJson(file, value, false))
}

export function forgetCacheEntry(dir: string): void {
  changeCache(() => rmSync(cacheFile(dir), { force: true, recursive: true }))
}

export function dataFolderError(cause: unknown): SitectlError {
  return new SitectlError(`Cannot write to sitectl's data folder, ${stateFolders().data}.`, {
    code: 'StateUnwritable',
    details: [messageOf(cause)],
    advice: ['Make it writable for this user, or choose another with SITECTL_DATA_DIR.'],
  })
}

function writeJson(file: string, value: object, fsync: boolean): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 })
  writeFileAtomic.sync(file, JSON.stringify(value), { mode: 0o600, fsync })
}

function changeData(change: () => void): void {
  try {
    change()
  } catch (error) {
    throw dataFolderError(error)
  }
}

function changeCache(change: () => void): void {
  try {
    change()
  } catch {
    // An unwritable cache costs time, nothing else: what stays in it is checked before it is believed.
  }
}
