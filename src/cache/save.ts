import { rmSync } from 'node:fs'
import { writeJson } from '../lib/json-file.js'
import { cacheFile } from '../state/files.js'
import type { CacheEntry } from './entry.js'

export function saveCacheEntry(entry: CacheEntry): void {
  saveCached(cacheFile(entry.key.dir), entry)
}

export function saveCached(file: string, value: object): void {
  changeCache(() => writeJson(file, value, false))
}

export function forgetCacheEntry(dir: string): void {
  changeCache(() => rmSync(cacheFile(dir), { force: true, recursive: true }))
}

function changeCache(change: () => void): void {
  try {
    change()
  } catch {
    // An unwritable cache costs time, nothing else: what stays in it is checked before it is believed.
  }
}
